"""Measure how well the review finds unasked decisions, through `surrogate audit` and recorded replies.

    unasked.py CASES FOLDER

CASES is JSON lines of {id, goal, patch, gaps?}. A prompt with no reply yet is written to
FOLDER/prompts/NAME.md, and whoever answers it writes the JSON object to FOLDER/replies/NAME.json. Run it
again, and each audit is written to FOLDER/audits/ID.json. For cases with `gaps`, a second reader, who
sees both, writes FOLDER/grades/ID.json: {"surfaced": [gap ids], "noise": [decisions, numbered from 1]}.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path


def judge(folder: Path) -> None:
    prompt = sys.stdin.buffer.read()
    name = sha256(prompt).hexdigest()[:16]
    if not (reply := folder / "replies" / f"{name}.json").exists():
        (folder / "prompts" / f"{name}.md").write_bytes(prompt)
        sys.exit(f"no reply is recorded for {name}")
    sys.stdout.buffer.write(reply.read_bytes())


def audited(case: dict, folder: Path) -> dict | None:
    replay = shlex.join([sys.executable, str(Path(__file__).resolve()), "--judge", str(folder)])
    with tempfile.TemporaryDirectory() as scratch:
        (goal := Path(scratch, "goal.md")).write_text(case["goal"], encoding="utf-8")
        options = ["--patch", "-", "--goal-file", str(goal), "--judge", f"command:{replay}", "--json"]
        command = [sys.executable, "-m", "surrogate", "--home", f"{scratch}/home", "audit", *options]
        done = subprocess.run(command, input=case["patch"].encode(), capture_output=True, cwd=scratch)
    if done.returncode:
        print(f"{case['id']}: {done.stderr.decode().strip()}")
        return None
    (folder / "audits" / f"{case['id']}.json").write_bytes(done.stdout)
    return json.loads(done.stdout)


def main(cases_file: Path, folder: Path) -> None:
    for name in ("prompts", "replies", "audits", "grades"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    cases = [json.loads(line) for line in cases_file.read_bytes().splitlines()]
    audits = {case["id"]: audit for case in cases if (audit := audited(case, folder))}
    if not audits:
        return
    sizes = [len(audit["decisions"]) for audit in audits.values()]
    held = sum(any(decision["stakes"] for decision in audit["decisions"]) for audit in audits.values())
    criteria = [criterion["met"] for audit in audits.values() for criterion in audit["criteria"]]
    print(f"{len(audits)} of {len(cases)} audited: {sum(sizes)} decisions, at most {max(sizes)} in one task")
    print(f"{held} would be held for a decision")
    print(
        f"criteria: {criteria.count(True)} met, {criteria.count(False)} not, {criteria.count(None)} unproven"
    )
    gaps = surfaced = listed = noise = 0
    for case in cases:
        if case["id"] in audits and (path := folder / "grades" / f"{case['id']}.json").exists():
            grade, known = json.loads(path.read_bytes()), {gap["id"] for gap in case.get("gaps", ())}
            gaps, surfaced = gaps + len(known), surfaced + len(known & {*grade["surfaced"]})
            listed, noise = listed + len(audits[case["id"]]["decisions"]), noise + len(grade["noise"])
    print(f"graded: {surfaced} of {gaps} gaps surfaced, and {noise} of {listed} decisions are noise")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if sys.argv[1] == "--judge":
        judge(Path(sys.argv[2]))
    else:
        main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
