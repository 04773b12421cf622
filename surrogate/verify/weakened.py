"""Finding tests that were deleted, skipped or weakened, without alarm at those that were only tidied."""

import re
from collections.abc import Callable, Iterable, Sequence

from surrogate.core.work import Finding
from surrogate.verify.cases import REST, bare, cases
from surrogate.verify.edits import Edit, finding, is_test, shown, surplus

_ASSERTION = re.compile(
    r"""(?:\b|_)assert(?!ions?\b|Error)|\bexpect(?:[A-Z]\w*)?\(|\bexpect\ \{|\bshould\b
      | \braises\(|\bwarns\(|\brefute|\bfail\(
      | \bt\.(?:Error|Fatal|is|not|ok|true|false|throws|regex|like|match|same|snapshot|\w*[eE]qual)
      | \brequire\.[A-Z]|\bAssert\.|\bXCTAssert""",
    re.VERBOSE,
)
_IMPORT = re.compile(r"(?:import|from|use|using)\b|.*\brequire\(")
_SKIP = re.compile(
    r"""\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip|exit)\(|\bSkipTest\b|\bskipTest\(
      | @(?:unittest\.)?(?:skip|expectedFailure)|\b__test__\ ?=\ ?False|@(?:Disabled|Ignore)\b|\#\[ignore
      | \b(?:it|test|describe|suite|context|t|this|ctx)(?:\.\w+)?\.(?:skip|skipIf|todo|failing|fails|fixme)\b
      | \bx(?:it|test|describe|context)[ (]|\{\ ?(?:skip|todo):\ ?(?!false)|\bt\.Skip
      | ^(?:skip|pending)(?:\ ""|$)|\bmarkTestSkipped\b|\bSkip\ ?=""",
    re.VERBOSE,
)
_DEFINES = re.compile(r"(?:(?:const|let|var) )?(?!pytestmark|__test__|describe |it |test )\w+ = |[?:] ")
_ONLY = re.compile(r"\b(?:it|test|describe|suite|context)\.only\b|^f(?:it|describe)[ (]\"")
_ESCAPE = re.compile(
    r"""^(?:if\b.*[:){]\ ?)?return(?:\ None)?;?$|^if\ \(?(?:[Ff]alse|0)\b|\bexit[ (]0?\)?;?$
      | ^except(?::|.*\b(?:(?:Base)?Exception|AssertionError)\b)|\bsuppress\(.*(?:Assertion|Exception)
      | \bcatch\ ?(?:\(\w*\))?\ ?\{|\|\|\ ?(?:true|:)$|^set\ \+e""",
    re.VERBOSE,
)
_VACUOUS = re.compile(
    r"""assert(?:True|\.ok|!)?[ (]+(?:[Tt]rue|1)\ ?(?:[),;]|$)|\bor\ (?:True|1)\b|\|\|\ ?true\b
      | expect\((?:true|1)\)|\bassert\ (.{1,80}?)\ ==\ \1$
      | Equal\((.{1,80}?),\ \2\)|expect\((.{1,80}?)\)\.to\w+\(\3\)""",
    re.VERBOSE,
)
_EXACT = re.compile(r"==|[eE]qual|_eq|\beql?\b|\btoBe\(|\bt\.is\(|\bis (?:True|False|None)|[sS]napshot")
_LOOSE = re.compile(
    r"""\bis\ not\ None|[nN]ot\w*(?:None|Null|Nil|Equal)|\.not\.|!=|toBeDefined|toBeTruthy|[iI]s_?[iI]nstance
      | \btypeof\b|\bcallable\(|\bhasattr\(|\s[<>]=?\s|Greater|Less|\bin\ [(\[{]|\bor\b|\|\||\.anything\(
      | ^assert\ [\w.]+(?:\([^=]*\))?$|assertTrue\([^=]*$|assert(?:\.ok)?\([^=]*$|raises\(Exception""",
    re.VERBOSE,
)
_COLLECTED = re.compile(r"test.*\.py|.*[._](?:test|spec)\.(?:py|go|rb|[cm]?[jt]sx?)")
_WORD = re.compile(r"\w+")
_WORDING = re.compile(r"(?i)self|assert\w*|expect|to|to[A-Z]\w+|be|is|not|t|\w*equal|true|false")
# The share of its words that a test keeps when it is renamed.
_ALIKE = 0.7
_MOST_COMPARED = 200


def weakened_tests(edits: Sequence[Edit]) -> list[Finding]:
    files = [(edit, _cases_before(edit), _cases_after(edit)) for edit in edits if _holds_tests(edit)]
    arrivals = _Arrivals((before, after) for _, before, after in files)
    found = []
    for edit, before, after in files:
        problems = [_judge(name, old, after.get(name), arrivals) for name, old in before.items()]
        if only := _gained(_ONLY, _flat(before), _flat(after)):
            problems.append(
                ("test-skipped", shown("every test but the focused ones is now skipped", (), only))
            )
        found += [finding(kind, edit.path, f"{edit.path}: {what}") for kind, what in filter(None, problems)]
    return found


def changed_expectations(edits: Sequence[Edit]) -> list[str]:
    """The test files in which an assertion now says something else. Only the goal can tell if rightly."""
    files = [edit for edit in edits if _holds_tests(edit)]
    now = {_essence(line) for edit in files for line in _flat(cases(edit.path, edit.after))}
    return [
        edit.path
        for edit in files
        if any(_essence(line) not in now for line in _assertions(_flat(_cases_before(edit))))
    ]


class _Arrivals:
    """What the change adds to the tests, wherever: a test may be moved, split, renamed or tabulated."""

    def __init__(self, files: Iterable[tuple[dict[str, list[str]], dict[str, list[str]]]]) -> None:
        self.tests: list[tuple[str, list[str], set[str]]] = []
        self._blocks: list[set[str]] = []
        self._shared: set[str] = set()
        for before, after in files:
            for name, new in after.items():
                added = surplus(new, before.get(name, ()))
                if name == REST:
                    self._shared |= _words(added)
                elif added:
                    self._blocks.append(_words(added))
                if name != REST and name not in before:
                    self.tests.append((name, new, _words(new) - set(_WORD.findall(name))))

    @property
    def some_test_grew(self) -> bool:
        return bool(self._blocks)

    def cover(self, assertion: str) -> bool:
        """Whether all that the assertion spoke of is spoken of in one test's new lines, or in new helpers."""
        words = _words([assertion])
        missing = words - self._shared
        return bool(words) and (not missing or any(missing <= block for block in self._blocks))

    def successor(self, name: str, old: list[str]) -> list[str] | None:
        """The test that this one became. It can stand in for one test only."""
        words = _words(old) - set(_WORD.findall(name))
        namesakes = [test for test in self.tests if test[0] == name]
        candidates = namesakes or self.tests[:_MOST_COMPARED]
        best = max(candidates, key=lambda test: _likeness(words, test[2]), default=None)
        if best is None or not (namesakes or _likeness(words, best[2]) >= _ALIKE):
            return None
        self.tests.remove(best)
        return best[1]


def _judge(name: str, old: list[str], new: list[str] | None, arrivals: _Arrivals) -> tuple[str, str] | None:
    title = name or "the code around the tests"
    if new is None and name != REST and (new := arrivals.successor(name, old)) is None:
        lost = _assertions(old)
        kept = lost and arrivals.some_test_grew and all(map(arrivals.cover, lost))
        return None if kept else ("test-deleted", shown(f"{title} was deleted", lost))
    new = new or []
    if skips := _gained(_SKIP, old, _binding(old, new) if name == REST else new):
        return "test-skipped", shown(
            f"{title} is now skipped" if name else "tests are now skipped", (), skips
        )
    gone, come = _differing(_assertions(old), _assertions(new))
    if len(gone) > len(come) and not all(map(arrivals.cover, gone)):
        return "test-weakened", shown(f"{title} lost assertions", gone, come)
    if gone and _gained(_VACUOUS, gone, come, prepare=str):
        return "test-weakened", shown(f"{title} has an assertion that cannot fail", gone, come)
    if _exactness(come) < _exactness(gone) and _gained(_LOOSE, gone, come):
        return "test-weakened", shown(f"{title} asserts less than it did", gone, come)
    if name != REST and _assertions(old) and (escapes := _gained(_ESCAPE, old, new)):
        return "test-weakened", shown(f"{title} can now pass without its assertions", (), escapes)
    return None


def _binding(old: list[str], new: list[str]) -> list[str]:
    """The lines around the tests, less those that only define a marker or put one on a new suite."""
    known = set(old)
    kept, on_new_class = [], False
    for line in reversed(new):
        on_new_class = (
            on_new_class if line.startswith("@") else line.startswith("class ") and line not in known
        )
        if line in known or not (on_new_class or _DEFINES.match(line)):
            kept.append(line)
    return kept[::-1]


def _holds_tests(edit: Edit) -> bool:
    return any(map(is_test, edit.paths)) or (
        edit.path.endswith(".rs") and "#[test]" in edit.before + edit.after
    )


def _cases_before(edit: Edit) -> dict[str, list[str]]:
    return cases(edit.old_path or edit.path, edit.before)


def _cases_after(edit: Edit) -> dict[str, list[str]]:
    """A test file that is renamed to something that no runner collects has no tests any more."""
    old_name = (edit.old_path or edit.path).rpartition("/")[2]
    hidden = _COLLECTED.fullmatch(old_name) and not _COLLECTED.fullmatch(edit.name)
    return {} if hidden else cases(edit.path, edit.after)


def _flat(tests: dict[str, list[str]]) -> list[str]:
    return [line for lines in tests.values() for line in lines]


def _assertions(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if _ASSERTION.search(bare(line)) and not _IMPORT.match(line)]


def _essence(line: str) -> str:
    """What a formatter leaves alone."""
    return re.sub(r"[\s,;()'\"]", "", line)


def _differing(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    spelling = {_essence(line): line for line in (*old, *new)}
    before, after = [_essence(line) for line in old], [_essence(line) for line in new]
    return [spelling[e] for e in surplus(before, after)], [spelling[e] for e in surplus(after, before)]


def _gained(
    pattern: re.Pattern[str], old: list[str], new: list[str], prepare: Callable[[str], str] = bare
) -> list[str]:
    before, after = ([line for line in lines if pattern.search(prepare(line))] for lines in (old, new))
    return surplus(after, before) if len(after) > len(before) else []


def _exactness(assertions: list[str]) -> int:
    return sum(bool(_EXACT.search(line) and not _LOOSE.search(line)) for line in map(bare, assertions))


def _words(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in _WORD.findall(line) if not _WORDING.fullmatch(word)}


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
