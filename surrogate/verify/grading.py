"""What the runs on the final commit, beside those on the base, say about the work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from surrogate.core.language import goals
from surrogate.core.text import head, tail
from surrogate.core.work import Finding
from surrogate.verify.edits import digest, finding, listed
from surrogate.verify.runs import Run, environment_at_fault, mended, new_failures, newly_skipped, skips

_OUTPUT_FOR_WORKER = 2500
_MOST_FINDINGS = 200
CLEAN_COPY = "Checks run in a fresh copy of the commit, so ignored and uncommitted files are not there."


@dataclass(frozen=True, slots=True)
class Pair:
    """One check on the final commit and on the base. `base` is None when there is nothing to compare with."""

    now: Run
    base: Run | None

    @property
    def mended(self) -> bool:
        return self.base is not None and mended(self.now, self.base)

    @property
    def advanced(self) -> bool:
        return self.mended or (self.base is not None and self.now.tests_passed > self.base.tests_passed)


def failures_to_repair(pair: Pair, goal: str) -> list[Finding]:
    """One finding for each failure that is the task's own: new, or the very one that it was to fix."""
    run = pair.now
    if environment_at_fault(run, pair.base):
        return []
    names = new_failures(run, pair.base)
    if (
        not names
        and not run.passed
        and not run.did_not_run
        and not pair.advanced
        and goals.asks_for_green(goal)
    ):
        names = tuple(sorted(run.failures)) or ("it still fails, and the goal is to make it pass",)
    if len(names) > _MOST_FINDINGS:
        return [finding("failure", None, f"`{run.command}`: {listed(names)}", digest(*names))]
    return [finding("failure", None, f"`{run.command}`: {name}") for name in names]


def repair_request(pairs: Iterable[Pair]) -> str:
    parts = []
    for pair in pairs:
        run, fresh = pair.now, new_failures(pair.now, pair.base)
        what = f"fails: {listed(fresh, 10)}" if fresh else "still fails, and the goal is to make it pass"
        parts.append(f"`{run.command}` {what}.")
        if fresh and pair.base and (old := run.failures & pair.base.failures):
            parts.append(f"These failed before the task as well, and need no repair: {listed(old)}.")
        parts.append(tail(run.output.strip(), _OUTPUT_FOR_WORKER))
    return "\n".join([*filter(None, parts), CLEAN_COPY])


def still_fails_the_goal(pair: Pair, goal: str, waived: frozenset[str]) -> bool:
    """Whether tests that failed on the base, and fail still, may be what the task was for."""
    run = pair.now
    if run.passed or run.did_not_run or pair.base is None or environment_at_fault(run, pair.base):
        return False
    if any(failure.key in waived for failure in failures_to_repair(pair, goal)):
        return False
    # A goal that names one failing test is not about the others.
    names_one = any(name.rpartition("::")[2].partition(" (")[0] in goal for name in pair.base.failures)
    return bool(goals.spoken_of(goal, run.failures)) or (goals.asks_for_green(goal) and not names_one)


def unfinished_request(pairs: Iterable[Pair]) -> str:
    parts = []
    for run in (pair.now for pair in pairs):
        parts.append(
            f"`{run.command}` still fails" + (f": {listed(run.failures, 10)}." if run.failures else ".")
        )
        parts.append(tail(run.output.strip(), _OUTPUT_FOR_WORKER))
    return "\n".join(
        [*parts, "These failed before the task too. Mend those that the goal is about, and leave the rest."]
    )


def fewer_tests(pairs: Iterable[Pair]) -> Iterator[Finding]:
    for pair in pairs:
        before, counts = pair.base and pair.base.results.counts, pair.now.results.counts
        # A run that fails may have stopped early, and then its count says nothing.
        if before and (counts.ran if counts else 0) < before.ran and (pair.now.passed or pair.mended):
            now = counts or "no count at all"
            yield finding(
                "fewer-tests", None, f"`{pair.now.command}` runs fewer tests: {now}; on the base {before}"
            )


def doubts(pair: Pair, goal: str, waived: frozenset[str]) -> Iterator[str]:
    """Why this check, in which nothing is left to repair, does not confirm the work."""
    run = pair.now
    name, counts = f"`{run.command}`", run.results.counts
    which = f" ({listed(run.failures)})" if run.failures else ""
    if run.passed:
        if _skips_hide_the_work(pair):
            yield f"{skips(run, pair.base)} A skipped test confirms nothing."
        elif counts and not counts.ran:
            yield f"{name} passed, but ran no tests."
    elif cause := environment_at_fault(run, pair.base):
        yield f"{name} fails at night, on the base too, through no fault of the task: {cause}."
    elif any(failure.key in waived for failure in failures_to_repair(pair, goal)):
        yield f"{name} fails{which}, and you accepted that."
    elif run.code is None:
        yield f"{name} ran out of time, as it does on the base, so nothing confirms the work."
    elif run.did_not_run:
        yield f"{name} cannot be run, here or on the base: {head(run.output.strip(), 200)}"
    elif _looks_unfinished(pair, goal):
        yield (
            f"{name} still fails, just as on the base{which}. The task may have been meant to make it pass, "
            f"so treat the work as unfinished, although nothing new fails. {CLEAN_COPY}"
        )
    else:
        yield f"{name} fails as it did on the base{which}; nothing new fails."


def _skips_hide_the_work(pair: Pair) -> bool:
    """Skipped tests leave the task unconfirmed, unless a test that it added or mended did pass."""
    counts = pair.now.results.counts
    if not counts or not counts.skipped or (counts.ran and pair.now.tests_passed > _passed_on_base(pair)):
        return False
    return counts.mostly_skipped or newly_skipped(pair.now, pair.base) > 0


def _passed_on_base(pair: Pair) -> int:
    return (pair.base or pair.now).tests_passed


def _looks_unfinished(pair: Pair, goal: str) -> bool:
    run = pair.now
    if pair.mended:
        return False
    if goals.spoken_of(goal, run.failures):
        return True
    return not pair.advanced and (not run.tests_passed or goals.is_bug_fix(goal))


def good_news(pairs: Iterable[Pair]) -> str:
    def told(run: Run) -> str:
        notes = [str(run.results.counts or ""), "flaky: it failed the first time" * run.flaky]
        return f"`{run.command}` passed" + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")

    return "; ".join(told(pair.now) for pair in pairs) + "."
