"""The databases that a task could reach through the files copied into its tree."""

import re
from collections.abc import Iterator
from pathlib import Path

from surrogate.core.mandate import TaskSpec
from surrogate.workspace.copied import copied_texts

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
    texts = [
        *copied_texts(Path(task.project), task.copy),
        ("env", "\n".join(map("=".join, task.env.items()))),
    ]
    named = (f"{where}: {name}" for where, text in texts for name in _named_in(text))
    return tuple(dict.fromkeys(named))[:MAX_NAMED]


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
