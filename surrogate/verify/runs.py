"""One run of a check, and how it compares with the same check on the base."""

from dataclasses import dataclass, replace

from surrogate.core.text import head, one_line, tail
from surrogate.core.work import CheckRun
from surrogate.verify.differences import Difference, explained
from surrogate.verify.edits import listed
from surrogate.verify.runners import Counts, RunResults

LONGEST_OUTPUT = 4000
_END_OF_A_PASS = 1000
_MOST_FAILURES_LOGGED = 50
# The shell's codes for a program that is missing or cannot be started.
_NOT_RUN = (126, 127)


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """`code` is None when the command ran out of time."""

    command: str
    code: int | None
    output: str
    results: RunResults
    seconds: float = 0
    # Run twice, it did not fail in the same way.
    flaky: bool = False
    # What it missed that the user has by day.
    differences: tuple[Difference, ...] = ()

    @property
    def passed(self) -> bool:
        """A runner's word that tests failed counts even when a pipe or a script has lost its exit code."""
        counts = self.results.counts
        told_of_failures = counts and counts.failed and self.failures and not self.command.startswith("!")
        return self.code == 0 and not told_of_failures

    @property
    def failures(self) -> frozenset[str]:
        return self.results.failures

    @property
    def did_not_run(self) -> bool:
        return self.code is None or self.code in _NOT_RUN

    @property
    def tests_passed(self) -> int:
        return self.results.counts.passed if self.results.counts else 0

    @property
    def mostly_skipped(self) -> bool:
        return bool(self.results.counts and self.results.counts.mostly_skipped)

    @property
    def failing(self) -> int:
        return 0 if self.passed else len(self.failures) or len(self.results.complaints) or 1

    def confirmed_by(self, again: "Run") -> "Run":
        """What is left of a failure after a second run: only what failed both times."""
        if again.passed:
            return replace(again, flaky=True)
        if not (self.failures and again.failures):
            steady = self.results.complaints & again.results.complaints
            return replace(again, results=replace(again.results, complaints=steady))
        both = self.failures & again.failures or again.failures
        return replace(
            again, results=replace(again.results, failures=both), flaky=self.failures != again.failures
        )


def new_failures(now: Run, base: Run | None) -> tuple[str, ...]:
    """What fails now and did not on the base: tests by name, or else a description."""
    if now.passed:
        return ()
    if now.code is None and not (base and base.code is None):
        return ("it ran out of time",)
    if base is None or base.passed:
        return tuple(sorted(now.failures)) or ("the command fails",)
    if now.failures:
        return tuple(sorted(now.failures - base.failures)) or _more_of_the_same(now, base)
    fresh = tuple(now.results.complaints - base.results.complaints)
    return fresh or (("it fails in another way than on the base",) if base.failures else ())


def _more_of_the_same(now: Run, base: Run) -> tuple[str, ...]:
    """Tests may share a name, and a runner may leave some out of its list."""
    counts, before = now.results.counts, base.results.counts
    if counts and before and counts.failed > before.failed and not (now.flaky or base.flaky):
        return (f"{counts.failed} tests fail, and {before.failed} did on the base",)
    return ()


def mended(now: Run, base: Run) -> bool:
    """Something that failed on the base fails no more."""
    return not base.passed and (now.passed or bool(now.failures and base.failures - now.failures))


def environment_at_fault(now: Run, base: Run | None) -> str:
    """What the check misses at night, if it missed that on the base too and the task made nothing worse."""
    if now.passed or base is None or base.passed or now.tests_passed < base.tests_passed:
        return ""
    return explained(tuple(difference for difference in now.differences if difference in base.differences))


def newly_skipped(now: Run, base: Run | None) -> int:
    """How many added tests skip. An older test that skips now is a finding of its own."""
    counts, before = now.results.counts, (base and base.results.counts) or Counts()
    return max(0, min(counts.skipped - before.skipped, counts.total - before.total)) if counts and base else 0


def skips(now: Run, base: Run | None) -> str:
    """A sentence when most tests were skipped, or some that were not on the base."""
    counts, reasons = now.results.counts, now.results.skipped
    if counts and counts.mostly_skipped:
        what = f"{counts.skipped} of {counts.total} tests were skipped"
    elif base and (new := newly_skipped(now, base)):
        reasons = {name: why for name, why in reasons.items() if name not in base.results.skipped}
        what = f"{new} new {'test was' if new == 1 else 'tests were'} skipped"
        what += f" ({listed(reasons, 3)})" * bool(reasons)
    else:
        return ""
    why = explained(now.differences) or listed(
        {head(one_line(why), 100) for why in reasons.values()} - {""}, 2
    )
    return f"{what} in `{now.command}`{f': {why}' * bool(why)}."


def recorded(now: Run, base: Run | None) -> CheckRun:
    return CheckRun(
        command=now.command,
        passed=now.passed,
        passed_on_base=base.passed if base else None,
        flaky=now.flaky,
        counts=str(now.results.counts or ""),
        counts_on_base=str(base.results.counts or "") if base else "",
        new_failures=new_failures(now, base)[:_MOST_FAILURES_LOGGED],
        output=tail(now.output.strip(), _END_OF_A_PASS if now.passed else LONGEST_OUTPUT),
        seconds=round(now.seconds, 2),
        failing=now.failing,
        failing_on_base=base.failing if base else 0,
        skips=skips(now, base),
        environment=environment_at_fault(now, base),
    )
