"""Programs that start another program."""

import re
import shlex

from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.rules.programs import RUNNERS, WRAPPERS
from surrogate.guard.shell.words import positional
from surrogate.guard.verdict import UNKNOWN

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_FOLDER_OPTIONS = "--chdir --directory --cwd --dir"


def start(call: Call, argv: list[str], folder: str = "") -> str:
    """Run a command line that may open with NAME=value words."""
    count = 0
    # An unknown word before the command is taken for `$(cat .env)`.
    while count < len(argv) and (
        _ASSIGNMENT.match(argv[count]) or (argv[count] == UNKNOWN and argv[count + 1 :])
    ):
        count += 1
    if argv[count:][:1] and argv[count].startswith("-"):
        count = 0
    with call.shell.apart({name: held for name, _, held in (word.partition("=") for word in argv[:count])}):
        return call.run(argv[count:], folder)


@handles(*WRAPPERS)
def _wrapper(call: Call) -> str:
    valued, skipped = WRAPPERS[call.name]
    options = call.options(valued, stop=True)
    argv = options.words[skipped:]
    if call.name == "command" and options.has("-v -V"):
        return "".join(argv[:1]) + "\n"
    if call.name in ("command", "builtin", "time") and argv:
        return call.shell.run(argv, call.stdin)  # in this shell, so that a `cd` lasts
    if call.name == "env" and options.has("-S --split-string"):
        return call.script(f"{options.value('-S --split-string')} {shlex.join(argv)}")
    if call.name == "flock" and argv[:1] == ["-c"]:
        return call.script(" ".join(argv[1:]))
    if call.name in ("sudo", "doas") and {"install", "--install"} & set(argv[1:4]):
        raise call.crosses("outside", "installs for the whole system")
    if call.name == "sudo" and options.has("-s -i") and not argv:
        return call.run(["sh"])
    folder = options.value(_FOLDER_OPTIONS + (" -C" if call.name == "env" else ""))
    return start(call, argv[argv[:1] == ["--"] :], folder) if argv else UNKNOWN


@handles("watch concurrently entr")
def _repeat(call: Call) -> str:
    words = call.options(
        "-n --interval --names -c --prefix-colors -p --prefix", stop=call.name != "concurrently"
    ).words
    for text in words if call.name == "concurrently" else [" ".join(words)]:
        call.script(re.sub(r"^(npm|yarn|pnpm):", r"\1 run ", text))
    return UNKNOWN


@handles("su script nix-shell nodemon")
def _command_in_option(call: Call) -> str:
    flags = "-x --exec" if call.name == "nodemon" else "-c --command --run"
    for text in call.options(flags).values(flags):
        call.script(text)
    return UNKNOWN


@handles("tmux screen")
def _terminal(call: Call) -> None:
    words = call.options("-s -t -n -c -S -L -X -p").words[call.name == "tmux" :]
    if call.name == "screen" or call.args[:1] in (["new"], ["new-session"], ["new-window"], ["send-keys"]):
        call.script(words[0]) if words and " " in words[0] else call.run(words)


@handles("npx bunx pnpx uvx")
def run_package(call: Call) -> str:
    options = call.options(
        "-p --package -c --call --from --with --python -w --workspace --registry", stop=True
    )
    if options.has("-c --call"):
        return call.script(options.value("-c --call"))
    program = re.sub(r"(?<=.)(@|==|\[).*", "", "".join(options.words[:1]))
    argv = [program, *options.words[1:]]
    return (
        call.run([word for place, word in enumerate(argv) if (place, word) != (1, "--")]) if program else ""
    )


def unwrap(call: Call) -> str | None:
    """Follow `uv run`, `bundle exec` and their like."""
    verbs, valued = RUNNERS[call.name]
    outer = call.options(valued, stop=True)
    verb = next((row.split() for row in verbs if outer.words[: len(row.split())] == row.split()), None)
    if verb is None:
        return None
    rest = outer.words[len(verb) :]
    if call.name in ("mise", "nix", "direnv", "devbox", "op", "doppler", "aws-vault"):
        marks = [place for place, word in enumerate(rest) if word in ("--", "-c", "--command")]
        rest = rest[marks[0] + 1 :] if marks else rest[call.name == "direnv" :]
    inner = Options(rest, valued, stop=True)
    argv = ["python", "-m"] * inner.has("-m --module") + inner.words
    if argv[:1] == ["-"] or "".join(argv[:1]).endswith(".py"):
        argv.insert(0, "python")
    return (
        start(call, argv, outer.value(_FOLDER_OPTIONS) or inner.value(_FOLDER_OPTIONS)) if argv else UNKNOWN
    )


@handles("xargs parallel")
def _xargs(call: Call) -> str:
    options = call.options(
        "-I -n -P -L -d -E -s -a -j -J --max-args --max-procs --delimiter --jobs", stop=True
    )
    argv = options.words or ["echo"]
    text = UNKNOWN if call.stdin is None or call.reads_file or options.has("-a") else call.stdin
    if ":::" in argv:
        argv, text = argv[: argv.index(":::")], "\n".join(argv[argv.index(":::") + 1 :])
    if call.name == "parallel":
        template = " ".join(argv) or "{}"
        template += "" if "{}" in template else " {}"
        return "".join(call.script(template.replace("{}", item)) for item in text.splitlines())
    mark = options.value("-I -J --replace") or ("{}" if options.has("-i --replace") else "")
    with call.shell.apart():
        if not mark:
            return call.shell.run(argv + (text.splitlines() if options.has("-0") else text.split()))
        lines = text.splitlines() or [UNKNOWN]
        return "".join(call.shell.run([word.replace(mark, line) for word in argv]) for line in lines)


def run_shell_text(call: Call, text: str, args: list[str], stdin: str | None) -> str:
    with call.shell.apart(positional(args)):
        return call.shell.script(text, stdin)
