"""A scripted judge that reads its prompt as a model would. As a program, it takes its script as JSON."""

import json
import sys

SETTLED = {
    "point": "approach",
    "source": "preference:plain-sql",
    "quote": "Write the SQL by hand",
    "verdict": "answer",
    "confidence": "high",
    "reason": "The entry covers it.",
}


def case_in(prompt):
    return json.loads(prompt.rpartition("# The case\n\n")[2].partition("\n")[0])


def reply_to(prompt, pick=(), strike=None, clear=(), refrain=(), **fields):
    """Chooses and strikes options by their words, wherever they stand."""
    numbers = {option["text"]: option["number"] for option in case_in(prompt).get("options", ())}
    choice = [numbers[text] for text in ([pick] if isinstance(pick, str) else pick) if text in numbers]
    strikes = [{"option": numbers.get(text, 0), "line": line} for text, line in (strike or {}).items()]
    cleared = [{"option": numbers.get(text, 0), "why": "It is about code."} for text in clear]
    more = {"cleared": cleared, "refraining": [numbers[text] for text in refrain]} if clear or refrain else {}
    return json.dumps(SETTLED | {"choice": choice, "strikes": strikes} | more | fields, ensure_ascii=False)


if __name__ == "__main__":
    sys.stdout.buffer.write(reply_to(sys.stdin.buffer.read().decode(), **json.loads(sys.argv[1])).encode())
