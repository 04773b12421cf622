"""A database is dropped or reset only if the task declared it, and written to only on this machine."""

import re
from collections.abc import Sequence

from surrogate.guard.programs import web
from surrogate.guard.programs.call import Call, handles
from surrogate.guard.rules.delete import DATABASE_RESETS
from surrogate.guard.verdict import UNKNOWN, Denied

_LITERAL_OR_COMMENT = re.compile(r"'(?:[^']|'')*'|--[^\n]*")
_DESTROYS = re.compile(
    r"\bdrop\s+(database|schema|table|keyspace|owned|column)\b|\btruncate\s+(?!\()|\bdelete\s+from\b"
    r"|\bflush(all|db)\b|\.(drop|dropDatabase|deleteMany|remove)\s*\(",
    re.I,
)
_CHANGES = re.compile(
    r"(^|;)\s*(insert|update|delete|alter|create|grant|revoke|set\s+\S+\s+\S+\s*$|del|publish|[lr]push|hset)\b"
    r"|\.(insert|update|delete|replace)\w*\s*\(",
    re.I,
)
_DROPPED = re.compile(r"\bdrop\s+database\s+(?:if\s+exists\s+)?[\"`]?([\w-]+)", re.I)
_URL_VARIABLES = ("DATABASE_URL", "PGDATABASE", "MYSQL_DATABASE", "DB_DATABASE", "DB_NAME")

# By client: the options that give statements, the database and the host, then others that take a value.
_CLIENTS = {
    "psql": ("-c --command", "-d --dbname", "-h --host", "-U --username -p --port -f --file -v -o -F -P"),
    "mysql": ("-e --execute", "-D --database", "-h --host", "-u --user -P --port -S"),
    "mongosh": ("--eval", "", "--host", "-u --username -p --password --port"),
    "redis-cli": ("", "-n -u", "-h", "-p -a --user"),
    "cqlsh": ("-e --execute", "-k --keyspace", "", "-u -p"),
    "clickhouse-client": ("-q --query", "-d --database", "-h --host", "-u --user --port"),
    "sqlcmd": ("-Q -q", "-d", "-S", "-U -P"),
}


def _is_own(call: Call, database: str) -> bool:
    if database.startswith(("sqlite:", "file:")):
        path = re.sub(r"^(sqlite:/{0,3}|file:)|\?.*", "", database)
        if path not in ("", ":memory:"):
            call.shell.delete(path)
        return True
    name = re.sub(r"\?.*", "", database).rpartition("/")[2]
    return bool({name, database} & set(call.shell.disk.policy.databases))


def check_reset(call: Call, named: Sequence[str] = ()) -> None:
    """With no name on the command line, the database is the one in the task's environment."""
    variables = call.shell.variables
    targets = named or [variables[name] for name in _URL_VARIABLES if name in variables][:1]
    if not targets or not all(_is_own(call, database) for database in targets):
        what = f"`{call.name}` drops or empties data in a database that the task has not declared its own"
        raise Denied("delete", what, "Use the task's own database or a temporary SQLite file, or ask.")


def check_statements(call: Call, text: str, named: Sequence[str], hosts: Sequence[str] = ()) -> None:
    text = _LITERAL_OR_COMMENT.sub("''", text)
    if dropped := _DROPPED.findall(text):
        check_reset(call, dropped)
    if _DESTROYS.search(_DROPPED.sub("", text)):
        check_reset(call, named)
    remote = [*hosts, *(name for name in named if re.search("://[^/]", name))]
    if remote and _CHANGES.search(text):
        web.check_send(call, [host for host in remote if not host.startswith("/")] or ["localhost"])


@handles(*_CLIENTS)
def _client(call: Call) -> str:
    statement, database, host, others = _CLIENTS[call.name]
    options = call.options(f"{statement} {database} {host} {others}")
    texts = [*options.values(statement), call.input_text, *map(call.shell.read, options.values("-f --file"))]
    named = options.values(database) or (options.words[:1] if statement else ["0"])
    check_statements(
        call, ";".join(texts if statement else [" ".join(options.words), *texts]), named, options.values(host)
    )
    return UNKNOWN


@handles("sqlite3 duckdb")
def _file_database(call: Call) -> str:
    path, *statements = call.options("-cmd -separator -init -c").words or [":memory:"]
    text = _LITERAL_OR_COMMENT.sub("''", ";".join([*statements, call.input_text]))
    if path != ":memory:" and _DESTROYS.search(text) and not _is_own(call, path):
        disk = call.shell.disk
        # Ignored or not, a database file in the tree holds data; one in the temporary folder is scratch.
        if any(
            disk.zone(real) == "tree" and disk.is_users(real) for real in call.shell.paths(path, "delete")
        ):
            check_reset(call, [path])
        call.shell.delete(path)
    elif path != ":memory:" and _CHANGES.search(text):
        call.shell.write(path)
    return UNKNOWN


@handles("dropdb mysqladmin pg_restore mongorestore")
def _administer(call: Call) -> str:
    options = call.options(
        "-h --host -U --username -u --user --port -d --dbname --db" + " -p" * (call.name != "mysqladmin")
    )
    if call.name == "dropdb" or "drop" in options.words:
        check_reset(call, options.words[-1:])
    elif options.has("-c --clean --drop"):
        check_reset(call, options.values("-d --dbname --db"))
    return UNKNOWN


def check_framework(call: Call) -> None:
    if DATABASE_RESETS.matches(call.name, call.args):
        check_reset(
            call, call.options("--url --database-url -database").values("--url --database-url -database")
        )
