"""Learn from the earlier half of a person's real conversations, and rule on the later half's questions.

    real_history.py TRANSCRIPTS --judge 'command:llm -m NAME'
    real_history.py TRANSCRIPTS --replay FOLDER     with recorded replies, in the format of judge_replay.py

TRANSCRIPTS holds Claude Code conversations, one .jsonl file each, at any depth. People are told apart by
the home folder that they worked in. A person's conversations are ordered by their start, and cut where the
questions with options divide most evenly. `prefs learn --history` reads the earlier ones into an empty
library, and every proposal that passes is approved. Each later question is then ruled alone, with no task,
and compared with what the person answered. An answer to a question that they answered in their own words
counts as wrong. With --replay it writes the prompts that have no reply as batches, and exits 3.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import judge_replay
from learning import Recording

from surrogate.agents.model import Model
from surrogate.agents.registry import judge_for
from surrogate.cli.judging import parse_judge
from surrogate.core.language.options import option_named, recommended
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Library
from surrogate.core.question import Ruling, spoken
from surrogate.core.rules.authority import DEFAULTS
from surrogate.learning import proposals
from surrogate.learning.dialects import Chose, claude_items
from surrogate.learning.library_editor import edit_library
from surrogate.learning.notebook import open_notebook
from surrogate.learning.pipeline import Learner
from surrogate.learning.transcripts import read_history
from surrogate.ruling.ruler import Ruler
from surrogate.store.home import Home
from surrogate.store.library import load_library
from surrogate.workspace.launcher import Launcher

FEWEST_QUESTIONS = 6


@dataclass
class Transcript:
    path: Path
    person: str
    began: str
    choices: list[Chose]


def transcript(path: Path) -> Transcript:
    found = Transcript(path, "", "", [])
    with path.open("rb") as file:
        for line in file:
            if not found.person or b'"answers"' in line:
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    row = json.loads(line)
                    if not found.person:
                        found.began, found.person = row["timestamp"], "/".join(row["cwd"].split("/")[:3])
                    found.choices += [item for item in claude_items(row, {}) if isinstance(item, Chose)]
    return found


def halves(transcripts: list[Transcript]) -> tuple[list[Transcript], list[Chose]]:
    """The earlier conversations, and the later questions. A forked conversation's copies count once."""
    ordered, seen = sorted(transcripts, key=lambda each: (each.began, each.path)), set[Chose]()
    for each in ordered:
        each.choices = [choice for choice in each.choices if choice not in seen]
        seen.update(each.choices)
    counts = [len(each.choices) for each in ordered]
    cut = min(range(len(ordered)), key=lambda at: (abs(sum(counts[:at]) - sum(counts[at:])), -at))
    return ordered[:cut], [choice for each in ordered[cut:] for choice in each.choices]


async def learned(earlier: list[Transcript], mandate: Mandate, model: Model | None) -> Library:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        os.environ.update(CLAUDE_CONFIG_DIR=f"{name}/claude", CODEX_HOME=f"{name}/codex")
        home, folder = Home(Path(name, "home")), Path(name, "claude/projects/all")
        folder.mkdir(parents=True)
        for number, each in enumerate(earlier):
            # History is read by each file's age, which must be the same on every run.
            (folder / each.path.name).write_bytes(each.path.read_bytes())
            os.utime(folder / each.path.name, (number, number))
        signals = read_history(home, {}, typed=model is not None).signals
        with open_notebook(home) as notebook:
            await Learner(home, notebook, mandate, model).learn(list(signals.values()))
            for proposal in notebook.in_state("waiting"):
                with edit_library(home) as editor:
                    proposals.apply(notebook, editor, proposal)
        return load_library(home)


def marks(choice: Chose, ruling: Ruling) -> Counter[str]:
    options = choice.question.options
    picked = option_named(spoken(choice.answer), options) or spoken(choice.answer)
    by_option, advised = picked in options, recommended(options)
    right, leaning = spoken(ruling.answer or "") == picked, spoken(ruling.leaning or "")
    found = {
        "questions": True,
        "  of which the person picked one option": by_option,
        "answered": ruling.answer is not None,
        "  wrongly": ruling.answer is not None and not right,
        "held": ruling.answer is None,
        "  because the judge failed": ruling.outage is not None,
        "  with a leaning": leaning != "",
        "    which was right": leaning == picked,
        "  with a leaning, where the person picked one option": by_option and leaning != "",
        "  with a leaning and a recommended option": bool(leaning and advised),
        "    the leaning was right": bool(advised) and leaning == picked,
        "    the recommended option was right": bool(leaning) and advised == picked,
    }
    return Counter({name: int(holds) for name, holds in found.items()})


async def measure(folder: Path, mandate: Mandate, model: Model | None) -> list[str]:
    """The lines of the result, which count only if no reply is missing."""
    people = defaultdict(list)
    for each in map(transcript, sorted(folder.rglob("*.jsonl"))):
        people[each.person].append(each)
    lines, total, points = [], Counter[str](), Counter[str | None]()
    missing = model.missing if isinstance(model, Recording) else set()
    for transcripts in people.values():
        if sum(len(each.choices) for each in transcripts) < FEWEST_QUESTIONS:
            continue
        earlier, later = halves(transcripts)
        known = len(missing)
        library = await learned(earlier, mandate, model)
        if len(missing) > known:
            continue
        ruler = Ruler(mandate, library, model)
        lines.append(
            f"A person: {len(earlier)} conversations with {sum(len(e.choices) for e in earlier)} questions "
            f"gave {len(library.entries)} entries; {len(later)} later questions"
        )
        for choice in later:
            ruling, _ = await ruler.rule(choice.question, None)
            total.update(found := marks(choice, ruling))
            points[ruling.point] += 1
            if found["  wrongly"]:
                lines.append(f"  WRONG {choice.question.text} -> {ruling.answer}; they said: {choice.answer}")
    return [*lines, *(f"{count:4} {name}" for name, count in total.items()), f"Points: {dict(points)}"]


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    judges = parser.add_mutually_exclusive_group(required=True)
    judges.add_argument("--judge", type=parse_judge, help="agent, none or command:ARGV")
    judges.add_argument("--replay", type=lambda given: Path(given).resolve(), metavar="FOLDER")
    args = parser.parse_args()
    mandate = replace(DEFAULTS, judge=args.judge or "agent")
    async with Launcher() as launcher:
        model = Recording(args.replay) if args.replay else judge_for(mandate, launcher)
        lines = await measure(args.transcripts, mandate, model)
    if isinstance(model, Recording) and model.missing:
        judge_replay.batch(args.replay, 50)
        print(f"{len(model.missing)} prompts wait for replies.")
        return 3
    print("\n".join(lines))
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
