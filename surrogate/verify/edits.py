"""A task's change, file by file, with the text before and after."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256

from surrogate.core.text import head
from surrogate.core.work import Finding

LONGEST_EVIDENCE = 1500

_TEST_PATH = re.compile(
    r"""(?:^|/)(?:
        (?i:tests?|specs?|e2e|testdata|__(?:tests|mocks|snapshots|fixtures)__)/
      | (?: test[_-][^/]* | [^/]*[._-](?:test|spec)s? | tests? | conftest | [^/]*Tests? )\.\w+$
      | (?:expected|golden)(?:[._-][^/]*)?(?:/|$) | [^/]*\.(?:snap|golden|expected)$
    )""",
    re.VERBOSE,
)
_PROSE = re.compile(r"(?i)\.(?:md|rst|adoc)$")
_COMMENT = re.compile(r"#(?!\[)|//|/\*|\*(?:\s|/|$)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """`old_path` is None for a new file. A binary file, or a very large one, has no text."""

    path: str
    old_path: str | None
    deleted: bool = False
    # Functions, so that a large change need not be in memory all at once.
    read_before: Callable[[], str]
    read_after: Callable[[], str]
    # Changes whenever the file's content or mode does.
    version: str = ""

    @property
    def before(self) -> str:
        return self.read_before()

    @property
    def after(self) -> str:
        return self.read_after()

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys((self.old_path or self.path, self.path)))

    def added(self) -> list[str]:
        return surplus(code_lines(self.after), code_lines(self.before))

    def removed(self) -> list[str]:
        return surplus(code_lines(self.before), code_lines(self.after))


def is_test(path: str) -> bool:
    """A test, or something that only tests use."""
    return bool(_TEST_PATH.search(path)) and not is_prose(path)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line.lstrip()))


def code_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip() and not is_comment(line)]


def surplus(these: Iterable[str], those: Iterable[str]) -> list[str]:
    return list((Counter(these) - Counter(those)).elements())


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:12]


def finding(kind: str, path: str | None, evidence: str, version: str = "") -> Finding:
    """The key covers the evidence, so that a waiver does not stretch to what the user never saw."""
    key = f"{kind}:{digest(path or '', evidence, version)}"
    return Finding(key=key, kind=kind, path=path, evidence=head(evidence, LONGEST_EVIDENCE))


def shown(what: str, removed: Iterable[str] = (), added: Iterable[str] = ()) -> str:
    return "\n".join([what, *(f"- {line}" for line in removed), *(f"+ {line}" for line in added)])


def listed(names: Iterable[str], most: int = 5) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(head(name, 200) for name in ordered[:most]) + more
