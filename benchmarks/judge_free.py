"""How long a ruling takes when it needs no judge, with a library of 500 entries."""

import asyncio
import statistics
import time

from surrogate.core.mandate import Grant, Mandate, TaskSpec
from surrogate.core.preferences import Library, Preference, Remembered
from surrogate.core.question import Question
from surrogate.core.rules.rules import LONGEST_QUESTION
from surrogate.ruling.ruler import Ruler

TASK = TaskSpec(id="export", project="/shop", goal="Add CSV export")
OPTIONS = ("pandas", "use the standard library")
ASKED = "The export has to merge two lists and send them as CSV. Which library should I use?"
QUESTIONS = {
    "point grant": (Question(text=ASKED, options=OPTIONS, point="dependency"), 2000),
    "remembered answer": (Question(text="Question 499?", options=OPTIONS, point="approach"), 2000),
    "every option struck": (Question(text="How do I finish?", options=("git push", "npm publish")), 2000),
    "longest question": (Question(text=(ASKED * 500)[:LONGEST_QUESTION], form="plan"), 10),
}


def entry(number: int) -> Preference:
    origin = Remembered(question=f"Question {number}?", options=OPTIONS, answer=OPTIONS[0])
    return Preference(id=f"entry-{number}", situation=origin.question, prefer=OPTIONS[0], remembered=origin)


async def main() -> None:
    mandate = Mandate(tasks=(TASK,), grants=(Grant(point="dependency", answer=OPTIONS[1]),))
    ruler = Ruler(mandate, Library(entries=tuple(map(entry, range(500)))), None)
    for name, (question, rounds) in QUESTIONS.items():
        ruling, _ = await ruler.rule(question, TASK)
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            await ruler.rule(question, TASK)
            times.append(1000 * (time.perf_counter() - start))
        print(f"{name:<20} {ruling.tier:<7} median {statistics.median(times):.3f} ms")


if __name__ == "__main__":
    asyncio.run(main())
