"""Docker and its like: what a container can reach on the host, and what it is told to run."""

from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.verdict import Denied, Elsewhere

_OUTER = "-f --file -p --project-name -H --host --context --profile --env-file"
_INNER = """-v --volume --mount -e --env --env-file -p --publish -w --workdir -u --user --name --network --net
    --entrypoint --platform -l --label -m --memory --cpus --add-host --restart -h --hostname --pull --tmpfs"""


@handles("docker docker-compose")
def _docker(call: Call) -> None:
    words = call.options(_OUTER, stop=True).words
    if words[:1] in (["compose"], ["container"]):
        words = Options(words[1:], _OUTER, stop=True).words
    if words[:1] == ["cp"] and ":" not in words[-1]:
        call.shell.write(words[-1])
    if words[:1] not in (["run"], ["exec"]):
        return
    options = Options(words[1:], _INNER, stop=True)
    for volume in options.values("-v --volume"):
        source, *rest = volume.split(":")
        if rest and source.startswith(("/", ".")) and "ro" not in rest[-1].split(","):
            call.shell.write(source)
    # Paths in the container are not the host's, but a database or a registry is the same one.
    try:
        with call.shell.trust():
            call.run(options.words[1:], "/container")
    except Denied as denial:
        if denial.line != "outside" and not isinstance(denial, Elsewhere):
            raise
