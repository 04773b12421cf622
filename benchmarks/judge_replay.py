"""Measure the judge's prompt with a model that no command can call: record prompts, then replay replies.

    judge_replay.py record FOLDER CASES   write both readings of every case as pending, and batch them
    judge_replay.py judge FOLDER          be a command judge: replay a reply, or note the prompt as pending
    judge_replay.py batch FOLDER          batch whatever is still pending

A batch, FOLDER/batches/NAME.md, names its fixed part and lists its cases. Whoever answers it writes
FOLDER/replies/NAME.jsonl, one {"prompt": HASH, "reply": ...} a line. A batch holds one reading only
and shows no labels, so that two readers can answer the two readings blind.
"""

import argparse
import json
import re
import sys
from hashlib import sha256
from itertools import groupby
from pathlib import Path

CASE_HEADING = "\n# The case\n"
BATCH = """\
Read {fixed} first: it is the start of every prompt below.
Answer each prompt as if it were the only one. Write the replies to {replies},
one a line, as {{"prompt": "<the hash>", "reply": <the JSON object that the prompt asks for>}}.
"""


def digest(text: str) -> str:
    return sha256(text.strip().encode()).hexdigest()[:16]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def recorded(folder: Path) -> dict[str, str]:
    replies = {}
    for path in sorted(folder.glob("replies/*.jsonl")):
        for line in path.read_text(encoding="utf-8-sig").split("\n"):
            # The reply is kept as written, so that a malformed one fails as it would from a model.
            if found := re.fullmatch(r'\s*\{\s*"prompt":\s*"(\w+)",\s*"reply":\s*(.*)\}\s*', line):
                replies[found[1]] = json.loads(found[2]) if found[2].startswith('"') else found[2]
            elif line.strip():
                print(f"{path}: skipped a line that is no reply: {line[:60]}", file=sys.stderr)
    return replies


def note_pending(folder: Path, prompt: str) -> None:
    fixed, heading, case = prompt.rpartition(CASE_HEADING)
    write(folder / "fixed" / f"{digest(fixed)}.md", fixed.strip() + "\n")
    reading = re.search(r'"reading": (\d)', case)
    group = f"{digest(fixed)}-reading{reading[1] if reading else 1}"
    write(folder / "pending" / group / f"{digest(prompt)}.md", (heading + case).strip() + "\n")


def judge(folder: Path) -> None:
    prompt = sys.stdin.buffer.read().decode()
    reply = recorded(folder).get(digest(prompt))
    if reply is None:
        note_pending(folder, prompt)
        sys.exit(f"no reply is recorded for {digest(prompt)}")
    sys.stdout.buffer.write(reply.encode())


def record(folder: Path, cases: Path, mandate_file: Path | None) -> None:
    from surrogate.core.rules.authority import DEFAULTS
    from surrogate.ruling.cases import library_beside, read_cases
    from surrogate.ruling.ruler import Ruler
    from surrogate.store.library import read_library
    from surrogate.store.mandate_file import load_mandate

    mandate = load_mandate(mandate_file) if mandate_file else DEFAULTS
    known = read_cases(cases, mandate.tasks)
    for stem in {case.library for case in known}:
        ruler = Ruler(mandate, read_library(library_beside(cases, stem or "preferences")), None)
        for case in (case for case in known if case.library == stem):
            for reading in (1, 2):
                prompt = ruler.prompt(case.question, case.task, reading)
                note_pending(folder, f"{prompt.fixed}\n\n{prompt.variable}")


def batch(folder: Path, size: int) -> None:
    answered = recorded(folder)
    for old in folder.glob("batches/*.md"):
        old.unlink()
    # In the order of their hashes, which tells nothing of the labels.
    pending = [path for path in sorted(folder.glob("pending/*/*.md")) if path.stem not in answered]
    for group, members in groupby(pending, key=lambda path: path.parent.name):
        paths = list(members)
        for start in range(0, len(paths), size):
            some = paths[start : start + size]
            name = f"{group}-{some[0].stem[:6]}"
            fixed = folder / "fixed" / f"{group.partition('-')[0]}.md"
            intro = BATCH.format(fixed=fixed, replies=folder / "replies" / f"{name}.jsonl")
            prompts = [f"===== prompt {path.stem} =====\n{path.read_text(encoding='utf-8')}" for path in some]
            write(folder / "batches" / f"{name}.md", "\n".join([intro, *prompts]))
            print(f"{folder / 'batches' / name}.md: {len(some)} prompts")
    (folder / "replies").mkdir(parents=True, exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["record", "judge", "batch"])
    parser.add_argument("folder", type=lambda given: Path(given).resolve())
    parser.add_argument("cases", type=Path, nargs="?")
    parser.add_argument("--mandate", type=Path, help="with record: the mandate whose tasks the cases name")
    parser.add_argument("--size", type=int, default=50, help="prompts in a batch")
    args = parser.parse_args()
    if (args.action == "record") != (args.cases is not None):
        parser.error("CASES goes with record, and only with it")
    if args.action == "judge":
        judge(args.folder)
        return
    if args.action == "record":
        record(args.folder, args.cases, args.mandate)
    batch(args.folder, args.size)


if __name__ == "__main__":
    main()
