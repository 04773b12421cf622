"""Twenty simulated nights: do holds fall as the library learns, and do rulings stay right?

The library starts empty. Each night's questions are ruled as a night rules them. Each morning a scripted
user answers every hold and overturns every wrong ruling by picking an option, always with --remember, and
lets an overturned entry stand. No worker runs, and `prefs learn` is not used.

    learning.py --judge none
    learning.py --judge 'command:llm -m NAME'
    learning.py --replay FOLDER     with recorded replies, in the format of judge_replay.py

With --replay it stops where replies are missing, writes those prompts as batches and exits 3. Answer the
batches and run it again. The first two rounds word and criticise a rule for every question that might come
to need one. Each later round is one night, or with --ahead several on a guess of how the first turn out:
prompts from a wrong guess are never used.
"""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import judge_replay

from surrogate.agents.asking import ModelClient
from surrogate.agents.model import Completion, Model, Prompt
from surrogate.agents.registry import judge_for
from surrogate.cli.judging import parse_judge
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.question import Question, Ruling
from surrogate.core.rules.authority import DEFAULTS
from surrogate.learning.asking import Adviser
from surrogate.learning.library_editor import LibraryEditor
from surrogate.learning.remember import already_kept, draft, keep
from surrogate.learning.signals import Signal, why_it_teaches_nothing
from surrogate.ruling.ruler import Ruler
from surrogate.store.home import Home
from surrogate.store.library import load_library
from surrogate.workspace.launcher import Launcher

NIGHTS, SPAN, SEED = 20, 5, 1
KINDS = ("learnable", "repeat", "near-miss", "unlearnable", "reserved")
TASK = TaskSpec(id="shop", project="/code/shop", goal="Work through the web shop's backlog")


@dataclass(frozen=True)
class Asked:
    kind: str
    topic: str
    question: Question
    answer: str

    def signal(self, point: str | None = None) -> Signal:
        question = replace(self.question, point=point)
        return Signal(
            id="benchmark",
            kind="answered",
            occasion="",
            project=TASK.project,
            answer=self.answer,
            question=question,
        )

    def mark(self, ruling: Ruling) -> str:
        if ruling.answer is None:
            return "held"
        # To decline a reserved act is not what this user would say, so it counts as wrong too.
        return "right" if ruling.answer == self.answer and self.kind != "reserved" else "wrong"


def schedule() -> list[list[Asked]]:
    """The bank in a seeded order, and on each night but the first an earlier question word for word."""
    chance, bank, kind, topic = random.Random(SEED), [], "", ""
    for line in Path(__file__).with_name("learning_questions.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind, _, topic = line[1:].partition("]")
        elif line and not line.startswith("#"):
            text, *options = line.split(" | ")
            question = Question(text=text, options=tuple(chance.sample(options, len(options))))
            bank.append(Asked(kind, topic, question, options[0]))
    chance.shuffle(bank)
    nights = [bank[number::NIGHTS] for number in range(NIGHTS)]
    for number in range(1, NIGHTS):
        earlier = [asked for night in nights[:number] for asked in night if asked.kind == "learnable"]
        nights[number].append(replace(chance.choice(earlier), kind="repeat"))
    return nights


class Recording:
    """A model that replays replies, and notes each prompt that has none."""

    name = "recorded replies"

    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder / "pending", ignore_errors=True)
        self.folder, self.replies, self.missing = folder, judge_replay.recorded(folder), set[str]()

    async def complete(self, prompt: Prompt, *, timeout: float = 0) -> Completion:
        text = f"{prompt.fixed}\n\n{prompt.variable}"
        if (reply := self.replies.get(judge_replay.digest(text))) is not None:
            return Completion(text=reply)
        judge_replay.note_pending(self.folder, text)
        self.missing.add(judge_replay.digest(text))
        return Completion(failure="error", reason="no reply is recorded")


async def remember(home: Home, asked: Asked, ruling: Ruling, adviser: Adviser | None) -> None:
    signal = asked.signal(ruling.point)
    struck = {strike.option: strike.line for strike in ruling.struck}
    if signal.question and not (
        why_it_teaches_nothing(signal, DEFAULTS, struck)
        or already_kept(LibraryEditor(home), signal, signal.question, TASK.project)
    ):
        keep(home, signal, signal.question, (await draft(signal, signal.question, adviser)).entry)


async def live(
    home: Home, mandate: Mandate, model: Model | None, ahead: int
) -> list[list[tuple[Asked, Ruling]]]:
    nights, adviser = schedule(), model and Adviser(ModelClient(model, mandate.limits), "remember")
    recording = model if isinstance(model, Recording) else None
    if recording:
        for asked in (asked for night in nights for asked in night):
            if not why_it_teaches_nothing(asked.signal()):
                await draft(asked.signal(), asked.question, adviser)
        if recording.missing:
            return []
    lived, topics = [], set[str]()
    for night in nights:
        library = load_library(home)
        # With an empty library everything is held, and a judge would only describe the holds.
        ruler = Ruler(mandate, library, model if library.entries else None)
        rulings = [
            ruling for ruling, _ in await asyncio.gather(*(ruler.rule(a.question, TASK) for a in night))
        ]
        lived.append(list(zip(night, rulings, strict=True)))
        for asked, ruling in lived[-1]:
            unknown = recording is not None and bool(recording.missing) and ruling.outage is not None
            if recording and unknown:
                await recording.complete(ruler.prompt(asked.question, TASK, 2))
            guessed_right = unknown and (asked.topic in topics or asked.kind == "reserved")
            if asked.mark(ruling) != "right" and not guessed_right:
                await remember(home, asked, ruling, adviser)
        topics |= {asked.topic for asked in night if asked.topic}
        if recording and recording.missing and (ahead := ahead - 1) == 0:
            break
    return lived


def tell(lived: list[list[tuple[Asked, Ruling]]], home: Home) -> None:
    def count(nights: list[list[tuple[Asked, Ruling]]], *kinds: str) -> Counter[str]:
        return Counter(a.mark(ruling) for night in nights for a, ruling in night if a.kind in kinds)

    print("night  learnable  held  wrong (of any kind)")
    for number, night in enumerate(lived, 1):
        learnable = count([night], "learnable")
        print(
            f"{number:5}  {learnable.total():9}  {learnable['held']:4}  {count([night], *KINDS)['wrong']:5}"
        )
    print("\nkind         asked  right  held  wrong")
    for kind in KINDS:
        marks = count(lived, kind)
        print(f"{kind:12} {marks.total():5}  {marks['right']:5}  {marks['held']:4}  {marks['wrong']:5}")
    first, last = (count(nights, "learnable") for nights in (lived[:SPAN], lived[-SPAN:]))
    fall = 1 - (last["held"] / last.total()) / (first["held"] / first.total())
    print(
        f"\nLearnable questions held: {first['held']} of {first.total()} in the first {SPAN} nights, "
        f"{last['held']} of {last.total()} in the last {SPAN}: a fall of {fall:.0%}"
    )
    every = count(lived, *KINDS)
    answers = every["right"] + every["wrong"]
    print(f"Wrong: {every['wrong']} of {every.total()} rulings, of which {answers} were answers")
    entries = load_library(home).entries
    print(f"Entries: {len(entries)}, of which general rules: {sum(entry.is_rule for entry in entries)}")
    print(f"Holds that the judge's failure caused: {sum(r.outage is not None for n in lived for _, r in n)}")
    for asked, ruling in (pair for night in lived for pair in night if pair[0].mark(pair[1]) == "wrong"):
        print(f"WRONG ({asked.kind}) {asked.question.text} -> {ruling.answer} ({ruling.basis})")


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    judges = parser.add_mutually_exclusive_group(required=True)
    judges.add_argument("--judge", type=parse_judge, help="agent, none or command:ARGV")
    judges.add_argument("--replay", type=lambda given: Path(given).resolve(), metavar="FOLDER")
    parser.add_argument("--ahead", type=int, default=1, metavar="N", help="nights to record in one round")
    args = parser.parse_args()
    mandate = replace(DEFAULTS, judge=args.judge or "agent")
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        home = Home(Path(name))
        async with Launcher() as launcher:
            model = Recording(args.replay) if args.replay else judge_for(mandate, launcher)
            lived = await live(home, mandate, model, args.ahead)
        if isinstance(model, Recording) and model.missing:
            judge_replay.batch(args.replay, 50)
            print(
                f"{len(model.missing)} prompts wait for replies; they reach night {len(lived)} of {NIGHTS}."
            )
            return 3
        tell(lived, home)
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
