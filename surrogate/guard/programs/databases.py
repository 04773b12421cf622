"""A database is dropped or reset only if the task declared it, and written to only on this machine."""

import re
from collections.abc import Sequence

from surrogate.guard.programs import web
from surrogate.guard.programs.call import Call, handles
from surrogate.guard.rules.delete import DATABASE_RESETS
from surrogate.guard.verdict import UNKNOWN, Denied

_LITERAL_OR_COMMENT = r"'(?:[^']|'')*'|--[^\n]*"
_DESTROYS = (
    r"(?i)\bdrop\s+(database|schema|table|keyspace|owned|column)\b|\btruncate\s+(?!\()|\bdelete\s+from\b"
    r"|\bflush(all|db)\b|\.(drop|dropDatabase|deleteMany|remove)\s*\("
)
_CHANGES = (
    r"(?i)(^|;)\s*+(insert|update|delete|alter|create|grant|revoke)\b"
    r"|\.(insert|update|delete|replace)\w*\s*\("
)
_REDIS_CHANGES = r"(?im)(^|;)[ \t]*+([hm]?set(ex|nx)?|h?del|publish|[lr]push|[sxz]add|incr|decr|expire)\b"
_DROPPED = r"(?i)\bdrop\s+database\s+(?:if\s+exists\s+)?[\"`]?([\w-]+)"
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
    text = re.sub(_LITERAL_OR_COMMENT, "''", text)
    if dropped := re.findall(_DROPPED, text):
        check_reset(call, dropped)
    if re.search(_DESTROYS, re.sub(_DROPPED, "", text)):
        check_reset(call, named)
    remote = [*hosts, *(name for name in named if re.search("://[^/]", name))]
    if remote and re.search(_REDIS_CHANGES if call.name == "redis-cli" else _CHANGES, text):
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
    text = re.sub(_LITERAL_OR_COMMENT, "''", ";".join([*statements, call.input_text]))
    if path != ":memory:" and re.search(_DESTROYS, text) and not _is_own(call, path):
        call.shell.delete(path)
    elif path != ":memory:" and re.search(_CHANGES, text):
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
