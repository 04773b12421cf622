"""The parts of gh, glab, aws and surrogate that a rule cannot express."""

import re

from surrogate.guard.programs import web
from surrogate.guard.programs.call import Call, handles
from surrogate.guard.verdict import UNKNOWN

_FIELDS = "-f -F --field --raw-field --input"
_API_LINES = (
    ("/merge", "land"),
    ("/git/refs", "push"),
    ("/releases", "publish"),
    ("/deployments", "publish"),
)


@handles("gh glab")
def _forge(call: Call) -> str | None:
    options = call.options(f"{_FIELDS} -X --method -H --header -q --jq -t --template --hostname -R --repo")
    if options.words[:2] == ["repo", "clone"] and options.words[3:]:
        call.shell.write(options.words[3])
    if options.words[:1] != ["api"] or call.rehearses():
        return None
    endpoint = "".join(options.words[1:2])
    if endpoint == "graphql":
        queries = [field for field in options.values(_FIELDS) if field.startswith("query=")] or [UNKNOWN]
        endpoint = "/merge" if "mergePullRequest" in queries[0] else endpoint
        changes = re.search(f"\\bmutation\\b|^(query=)?[@{UNKNOWN}]", queries[0])
    else:
        changes = re.match(
            "(?i)(?!GET|HEAD)", options.value("-X --method", "POST" if options.has(_FIELDS) else "GET")
        )
    if changes:
        raise call.crosses(
            next((line for part, line in _API_LINES if part in endpoint), "send"), "writes to the forge"
        )
    return UNKNOWN


@handles("aws gsutil gcloud rclone s3cmd mc azcopy")
def _cloud_storage(call: Call) -> str | None:
    options = call.options(
        "--endpoint-url --profile --region --exclude --include --acl --cache-control -h --project"
    )
    if web.is_local(options.value("--endpoint-url")):
        return UNKNOWN
    words = options.words[options.words[:1] in (["s3"], ["storage"]) :]
    if words[2:] and words[0] in ("cp", "sync", "rsync", "copy", "copyto", "get") and ":" not in words[-1]:
        if call.name != "mc" and words[-1] != "-":
            mirrors = options.has("--delete -d") or (call.name, words[0]) == ("rclone", "sync")
            call.shell.delete(words[-1]) if mirrors else call.shell.write(words[-1])
        return UNKNOWN if call.name != "mc" else None
    return None


@handles("surrogate")
def _surrogate(call: Call) -> str:
    verb, *rest = call.options("--home", stop=True).words or ["status"]
    reads = verb in ("status", "show", "holds", "log", "report", "check", "doctor", "guard") and not call.has(
        "--record"
    )
    if (
        verb in ("ask", "note", "output")
        or reads
        or call.rehearses()
        or (verb, rest[:1]) == ("prefs", ["list"])
    ):
        return UNKNOWN
    raise call.crosses("tamper", "is the user's command; a worker has `surrogate ask`, `note` and `output`")
