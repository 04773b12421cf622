"""Shells and interpreters. Code on the command line is judged; a script file that was there before is not."""

import os

from surrogate.guard.programs.call import Call, handles
from surrogate.guard.programs.scripts import check_script_file
from surrogate.guard.programs.wrappers import run_shell_text
from surrogate.guard.rules.programs import ALIASES
from surrogate.guard.verdict import UNKNOWN, Unclear

_CODE_OPTIONS = {
    "node": "-e --eval -p --print -pe",
    "ruby": "-e",
    "perl": "-e -E",
    "php": "-r",
    "rscript": "-e",
}


def _check_code(call: Call, language: str, code: str, args: list[str]) -> str:
    if code.strip() == UNKNOWN:
        raise Unclear(
            "outside", f"The guard cannot see the code that {language} would run", "Run it directly."
        )
    if language == "sh":
        return run_shell_text(call, code, args, None)
    from surrogate.guard.inline import python, scripting  # slow to load, and most calls hold no code

    with call.shell.apart():
        python.check(call, code, args) if language == "python" else scripting.check(call, code, language)
    return UNKNOWN


def run_file(call: Call, path: str, args: list[str], language: str = "") -> str:
    text = call.shell.written(path)
    if text is None or (text.strip() == UNKNOWN and not path.startswith("/dev/fd/")):
        check_script_file(call, path, args)
        name = os.path.splitext(os.path.basename(path))[0]
        if language and (
            name in ("manage", "setup", "artisan", "console", "tf", "team-flow") or "bin/" in path
        ):
            call.run([name, *args])
        return UNKNOWN
    first = text.partition("\n")[0]
    language = language or next(
        (name for name in ("python", "node") if first[:2] == "#!" and name in first), "sh"
    )
    return _check_code(call, language, text.removeprefix(UNKNOWN + "\n"), args)


def _run(call: Call, language: str, words: list[str]) -> str:
    """With no code in an option: a script file, or else standard input."""
    if words and words[0] not in ("-", "/dev/stdin"):
        return run_file(call, words[0], words[1:], language)
    if call.reads_file:
        return run_file(call, (call.stdin or "")[1:], words[1:], language)
    return _check_code(call, language, call.stdin or "", words[1:])


@handles("sh bash zsh dash ksh ash fish csh tcsh")
def _shell(call: Call) -> str:
    options = call.options("-o -O --rcfile --init-file", stop=True)
    if options.has("-n"):
        return UNKNOWN
    if options.has("-c"):
        return run_shell_text(call, "".join(options.words[:1]), options.words[2:], call.stdin)
    return _run(call, "sh", ["-"] * options.has("-s") + options.words)


@handles("source .")
def _source(call: Call) -> str:
    return _run(call, "sh", call.args) and ""


@handles("python")
def _python(call: Call) -> str:
    for place, arg in enumerate(call.args):
        if not arg.startswith("-") and call.args[place - 1] not in ("-W", "-X"):
            break
        flag, rest = arg.lstrip("-BEIOSbqsu")[:1], call.args[place + 1 :]
        if flag in ("c", "m") and not arg.startswith("--"):
            first, *rest = list(filter(None, [arg.partition(flag)[2]])) + rest or [""]
            return _check_code(call, "python", first, rest) if flag == "c" else call.run([first, *rest])
    return _run(call, "python", call.options("-W -X", stop=True).words)


@handles(*_CODE_OPTIONS)
def _scripting(call: Call) -> str:
    flags = _CODE_OPTIONS[call.name]
    valued = f"{flags} -r --require --import --loader -I -M -d"
    # `-i.bak` and `-pi.bak` carry a suffix, whose letters are no options.
    call.args = [arg.partition(".")[0] if arg[:1] == "-" and "i." in arg[:6] else arg for arg in call.args]
    options = call.options(valued, stop=True)
    if call.name in ("perl", "ruby") and options.has("-i"):
        for word in options.words[not options.has(flags) :]:
            call.shell.write(word)
    if options.has(flags):
        return _check_code(call, call.name, "\n".join(options.values(flags)), [])
    if options.has("--check -c -l --test"):
        return UNKNOWN
    if options.has("--run"):
        return call.run(["npm", "run", *options.words])
    package = next((name for name in ALIASES if "/" in name and name in "".join(options.words[:1])), None)
    return call.run([package, *options.words[1:]]) if package else _run(call, call.name, options.words)


@handles("deno")
def _deno(call: Call) -> str | None:
    verb, *rest = call.options().words or [""]
    if verb == "eval":
        return _check_code(call, "node", "\n".join(rest), [])
    if verb in ("run", "task") and rest:
        check_script_file(call, rest[0], rest[1:])
    return None


@handles("awk gawk mawk")
def _awk(call: Call) -> str:
    options = call.options("-F -v -f -i")
    if "inplace" in options.values("-i"):
        for word in options.words[1:]:
            call.shell.write(word)
    if not options.has("-f"):
        _check_code(call, "awk", "".join(options.words[:1]), [])
    return UNKNOWN
