"""The databases that a task could reach through the files copied into its tree."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from surrogate.core.mandate import TaskSpec

# Settings are small. A copied folder of dependencies must not slow bedtime down.
MAX_FILES = 200
MAX_BYTES = 256_000
MAX_NAMED = 20

_ADDRESS = re.compile(
    r"(?i)\b((?:jdbc:)?(?:postgres(?:ql)?|postgis|mysql2?|mariadb|mongodb|rediss?|sqlite3?|libsql|mssql|sqlserver"
    r"|oracle|clickhouse|cockroachdb|cassandra|couchdb|neo4j|snowflake|redshift)(?:\+\w{1,20})?://)"
    r"""([^\s"'`]{0,1000})"""
)
_SETTING = re.compile(
    r"(?i)(?<![\w.])((?:\w{0,30}_)?(?:db|database|pg|postgres|mysql|mongo(?:db)?|redis)_?(?:host|name|database|db)"
    r"""|database|dbname)["']? *[=:] *["']?([\w./-]{1,200})(?![\w./-]*[:@])"""
)


def databases_of(task: TaskSpec) -> tuple[str, ...]:
    """Each as `where: address`, with no user, password or options."""
    texts = [*_copied(Path(task.project), task.copy), ("env", "\n".join(map("=".join, task.env.items())))]
    named = (f"{where}: {name}" for where, text in texts for name in _named_in(text))
    return tuple(dict.fromkeys(named))[:MAX_NAMED]


def copied_paths(root: Path, pattern: str) -> list[Path]:
    try:
        return [root / pattern] if (root / pattern).exists() else list(islice(root.glob(pattern), MAX_FILES))
    except (OSError, ValueError):
        return []


def _copied(root: Path, patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for found in (path for pattern in patterns for path in copied_paths(root, pattern)):
        for path in sorted(islice(found.rglob("*"), MAX_FILES)) if found.is_dir() else [found]:
            try:
                if path.is_file() and path.stat().st_size <= MAX_BYTES:
                    yield str(path.relative_to(root)), path.read_text("utf-8-sig", "replace")
            except OSError:
                continue


def _named_in(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if line.lstrip().startswith("#"):
            continue
        for found in _ADDRESS.finditer(line):
            # A password may hold any character, or be an option, so only what is surely neither is shown.
            address = re.sub(r"(?i)[?&;]\w*(?:password|pwd|token|secret)=.*", "", found[2])
            yield found[1] + re.split(r"[?;]|:(?!\d+(?:[/,?;]|$))", address.rpartition("@")[2])[0][:200]
        if "://" not in line:
            yield from (f"{name}={value}" for name, value in _SETTING.findall(line))
