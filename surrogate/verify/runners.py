"""How many tests a check ran, and which failed: from its JUnit reports, or else from what it printed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from surrogate.verify.junit import ReportedTest

LONGEST_LINE = 1000

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# pnpm, turbo and lerna put the package and its script before each line.
_PACKAGE_PREFIX = re.compile(r"^(?:[\w@./-]+[ :]test[\w:-]*|@[\w.-]+/[\w.-]+): ?", re.MULTILINE)

# Lines that sum a run up. Several add up, since one command may start several runs.
_SUMMARY = re.compile(
    r"""^(?:
        (?:=+\ )?(?:\d+\ [a-z ]{4,20},?\ )+in\ [\d.]+\ ?s.*             # pytest
      | \ *Tests:?\ +\d+\ .*(?:total|\(\d+\))                           # jest, vitest
      | \ +\d+\ (?:passing|failing|pending)(?:\ \(.*\))?                # mocha
      | \ +\d+\ (?:tests?\ )?(?:passed|failed|skipped|todo)(?:\ \(.*\))?  # ava, playwright
      | \ \d+\ (?:pass|fail|skip)                                       # bun
      | test\ result:\ \w+\.\ .*                                        # cargo
    )$""",
    re.VERBOSE | re.MULTILINE,
)
_FIGURE = re.compile(r"(\d{1,9}) (?:tests? )?([a-z]+)")
_TAP_FIGURE = re.compile(r"^[#ℹ] (pass|fail|cancelled|skip|skipped|todo) +(\d{1,9})$", re.MULTILINE)
_UVU = re.compile(r"^  Total: +(\d{1,9})\n  Passed: +(\d{1,9})\n  Skipped: +(\d{1,9})$", re.MULTILINE)
_GO_RESULT = re.compile(r"^ *--- (PASS|FAIL|SKIP): ", re.MULTILINE)
_UNITTEST = re.compile(r"^Ran (\d{1,9}) tests? in .*\n+(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
_PYTEST_SUBTEST = re.compile(r"^SUBFAILED[(\[]", re.MULTILINE)
_UNITTEST_SUBTEST = re.compile(r"^(?:FAIL|ERROR): (\S+ \([\w.]+\)) [(\[]", re.MULTILINE)
_RSPEC = re.compile(r"^(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?", re.MULTILINE)
_NO_TESTS = re.compile(r"^(?:=+ )?no tests ran in|^No test(?:s| files) found", re.MULTILINE)

_MEANING = {
    word: meaning
    for meaning, words in {
        "passed": "passed passing pass xpassed",
        "failed": "failed failing fail failures error errors cancelled",
        "skipped": "skipped skip pending todo xfailed ignored",
    }.items()
    for word in words.split()
}

_FAILURE = re.compile(
    r"""^(?:
        (?:FAILED|ERROR)\ ([^\s(]\S*?\.\w+(?:::[^\s\[]+)?(?:\[.*?\])?)(?:\ -\ .*)?   # pytest
      | SUBFAILED([(\[].*?[)\]]\ \S+)(?:\ -\ .*)?
      | (?:FAIL|ERROR):\ (\S+\ \([\w.]+\).*)                            # unittest
      | \ FAIL\ +(\S+\ (?:>\ .+|\[\ .+\ \]))                            # vitest
      | \ *not\ ok\ \d+\ (?:-\ )?((?:(?!\#\ (?i:todo|skip)).)+)         # TAP
      | \ *✖\ (.+)\ \([\d.]+ms\)                                        # node:test
      | \ *✘\ \[fail\]:\ (.+)                                           # ava
      | \(fail\)\ (.+?)(?:\ \[[\d.]+ms\])?                              # bun
      | \ *---\ FAIL:\ (\S+)\ .*  |  FAIL\t(\S+\ \[\w+\ failed\])       # go
      | test\ (.+?)(?:\ \(line\ \d+\))?\ \.\.\.\ FAILED  |  (\S+)\ ---\ FAILED   # cargo
      | rspec\ \S+\ \#\ (.+)
    )$""",
    re.VERBOSE | re.MULTILINE,
)
_JEST = re.compile(r"^(?:FAIL (?P<file>\S+).*|  ● (?!Console$)(?P<name>.+))$", re.MULTILINE)
_MOCHA_LIST = re.compile(r"^ +\d+ failing$", re.MULTILINE)
_MOCHA = re.compile(r"^  \d+\) ((?:.*\n){0,8}?.*):$", re.MULTILINE)

_COMPLAINT = re.compile(r"(?i)error|fail|assert|panic|fatal|expected|would reformat|\.\w+[:(]\d+|错误|失败")
_VOLATILE = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{7,}\b|/tmp\S*|\d+(?:\.\d+)?|(?<=error)s|(?<=file)s")


@dataclass(frozen=True, slots=True)
class Counts:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed

    @property
    def total(self) -> int:
        return self.ran + self.skipped

    @property
    def mostly_skipped(self) -> bool:
        return self.skipped > self.ran

    def __str__(self) -> str:
        figures = ((self.passed, "passed"), (self.failed, "failed"), (self.skipped, "skipped"))
        return ", ".join(f"{number} {word}" for number, word in figures if number) or "no tests ran"


@dataclass(frozen=True, slots=True)
class RunResults:
    """`counts` is None when no runner that we know summed up."""

    counts: Counts | None
    failures: frozenset[str]
    # Lines that read like errors, without what changes from run to run. For linters and scripts.
    complaints: Counter[str]
    # Why each skipped test was, by its name. Only a JUnit report tells.
    skipped: dict[str, str] = field(default_factory=dict)


def plain(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def read(output: str, reported: Sequence[ReportedTest] = ()) -> RunResults:
    """A report stands for the run, unless the text tells of more: a command may start several runners."""
    lines = [line[:LONGEST_LINE].rstrip() for line in plain(output).splitlines()]
    text = _PACKAGE_PREFIX.sub("", "\n".join(lines))
    complaints = (" ".join(_VOLATILE.sub("", line).split()) for line in lines if _COMPLAINT.search(line))
    counts, failures = _counts(text), frozenset(_failures(text))
    in_reports = Counts(**Counter[str](test.result for test in reported))
    if (
        reported
        and in_reports.total > (counts.total if counts else 0)
        and in_reports.failed >= bool(failures)
    ):
        counts = in_reports
    failed = frozenset(test.name for test in reported if test.result == "failed")
    # The text has the same names as the report, or those of subtests, when it has them all.
    failures = failures if len(failures) >= len(failed) else failed
    skipped = {test.name: test.reason for test in reported if test.result == "skipped"}
    return RunResults(counts, failures, Counter(complaints), skipped)


def _counts(text: str) -> Counts | None:
    totals: Counter[str] = Counter()
    for word, number in _figures(text):
        if word in _MEANING:
            totals[_MEANING[word]] += number
    return Counts(**+totals) if totals or _NO_TESTS.search(text) else None


def _figures(text: str) -> Iterator[tuple[str, int]]:
    for summary in _SUMMARY.findall(text):
        yield from ((word, int(number)) for number, word in _FIGURE.findall(summary))
    yield from ((word, int(number)) for word, number in _TAP_FIGURE.findall(text))
    # Without -v, go names only the failures, which is no count of the tests.
    if "=== RUN" in text:
        yield from ((word.lower(), 1) for word in _GO_RESULT.findall(text))
    for total, verdict in _UNITTEST.findall(text):
        rest = {word: int(number) for word, number in re.findall(r"([a-z][a-z ]*)=(\d{1,9})", verdict)}
        yield "passed", int(total) - sum(rest.values())
        yield "skipped", rest.pop("expected failures", 0)
        yield from rest.items()
    # Each failed subtest is in those figures, though it is no test of its own.
    yield from (("failed", -1) for _ in _PYTEST_SUBTEST.findall(text))
    for repeats in Counter(_UNITTEST_SUBTEST.findall(text)).values():
        yield from (("failed", 1 - repeats), ("passed", repeats - 1))
    for total, passed, skipped in _UVU.findall(text):
        yield from (("passed", int(passed)), ("failed", int(total) - int(passed)), ("skipped", int(skipped)))
    for total, failed, pending in _RSPEC.findall(text):
        yield "passed", int(total) - int(failed) - int(pending or 0)
        yield from (("failed", int(failed)), ("skipped", int(pending or 0)))


def _failures(text: str) -> Iterator[str]:
    yield from (found[found.lastindex or 0] for found in _FAILURE.finditer(text))
    file = ""
    for found in _JEST.finditer(text):
        file = found["file"] or file
        if file and found["name"]:
            yield f"{file} › {found['name']}"
    for listing in _MOCHA_LIST.split(text)[1:]:
        yield from (" ".join(title.split()) for title in _MOCHA.findall(listing))
