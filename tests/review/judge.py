"""A command judge that follows a script: `judge.py FOLDER`. Every prompt that it gets is kept there."""

import json
import sys
from pathlib import Path

folder, prompt = Path(sys.argv[1]), sys.stdin.buffer.read().decode()
script = json.loads((folder / "script.json").read_text())
role = "ruling" if "\n# The case\n" in prompt else "review" if "\n# The change\n" in prompt else "criteria"
number = len(list(folder.glob(f"{role}-*")))
(folder / f"{role}-{number:02}-{abs(hash(prompt))}").write_bytes(prompt.encode())

if role == "criteria":
    reply = {"criteria": script["criteria"]}
elif role == "review":
    # The first reply whose `when` is in the prompt.
    reply = next(each for each in script["reviews"] if each.get("when", "") in prompt)
else:
    case = json.loads(prompt.rpartition("\n# The case\n")[2].strip().partition("\n")[0])
    source, answer = script["ruling"] or sys.exit("no judge today")
    choice = [option["number"] for option in case["options"] if option["text"] == answer]
    reply = {"point": "approach", "source": source, "quote": answer, "choice": choice}
    reply |= {"verdict": "answer", "confidence": "high"}
print(json.dumps(reply))
