"""A project's own scripts and tasks: judged by their names, and by their text where it is at hand."""

import json
import os
import re
import shlex

from surrogate.guard.programs import databases
from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.programs.wrappers import run_package, unwrap
from surrogate.guard.rules.programs import DRY_RUN, PACKAGE_COMMANDS, RUNNERS, TASK_RUNNERS
from surrogate.guard.rules.publish import HARMLESS_IN_NAMES
from surrogate.guard.verdict import UNKNOWN

_PACKAGE_OPTIONS = "-w --workspace --prefix -C --dir --cwd --filter -F --registry --loglevel --tag --otp"


def check_name(call: Call, name: str, *, read: bool = False) -> None:
    """`read`: its text was judged too, so a name that may mean a local build is let pass."""
    parts = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower()))
    if {"db", "database", "schema"} & parts and {"drop", "reset", "wipe", "purge", "nuke", "fresh"} & parts:
        databases.check_reset(call)
    if parts & HARMLESS_IN_NAMES or call.rehearses(*DRY_RUN):
        return
    vague = {"release", "ship", "upload", "push"} & parts and not {"build", "assemble", "bundle"} & parts
    if {"deploy", "redeploy", "publish"} & parts or (vague and not read):
        raise call.crosses("publish", f"runs `{name}`, which by its name publishes")


def check_script_file(call: Call, path: str, args: list[str]) -> None:
    name, _, ending = os.path.basename(path).partition(".")
    # `upload.py` is as likely the feature being built as a script that uploads.
    check_name(call, name, read=ending not in ("", "sh") and name != "release")
    if args[:1] in (["deploy"], ["publish"]) and not call.shell.is_folder(args[0]):
        check_name(call, args[0])


def _follow(call: Call, key: str, text: str) -> None:
    shell = call.shell
    if key in shell.followed:
        return
    shell.followed.add(key)
    with shell.trust():
        call.script(text)
    shell.followed.remove(key)


def _package_scripts(call: Call) -> tuple[str, dict[str, str]]:
    folder = call.shell.folders[0]
    while UNKNOWN not in folder and folder != "/":
        if text := call.shell.read(f"{folder}/package.json"):
            try:
                return folder, {name: str(body) for name, body in json.loads(text)["scripts"].items()}
            except (ValueError, LookupError, TypeError, AttributeError):
                break
        folder = os.path.dirname(folder)
    return "", {}


def _run_script(call: Call, name: str, args: list[str]) -> bool:
    folder, scripts = _package_scripts(call)
    check_name(call, name, read=name in scripts)
    for step in (f"pre{name}", name, f"post{name}"):
        if step in scripts:
            extra = shlex.join(arg for arg in args if arg != "--" and step == name)
            with call.shell.apart():
                call.shell.enter(folder)
                _follow(call, f"{folder}:{step}", f"{scripts[step]} {extra}")
    return name in scripts


@handles("npm pnpm yarn bun")
def _package_manager(call: Call) -> str | None:
    options = call.options(_PACKAGE_OPTIONS.replace("-w ", "" if call.name == "pnpm" else "-w "), stop=True)
    verb, *rest = options.words or ["install"]
    if call.name == "bun" and options.has("-e --eval -p"):
        return call.run(["node", *call.args])
    if verb == "workspace" or (verb, rest[:1]) == ("workspaces", ["foreach"]):
        return call.run([call.name, *rest[1:]])
    if verb in ("exec", "x", "dlx"):
        return run_package(Call(call.shell, "npx", rest, call.stdin))
    with call.shell.apart():
        if folder := call.options(_PACKAGE_OPTIONS).value("--prefix -C --dir --cwd"):
            call.shell.enter(folder)
        if verb in ("run", "run-script", "run-s"):
            if call.name == "npm" and "--" not in rest:  # npm keeps the flag, and runs the script in earnest
                call.args, rest = ([arg for arg in args if arg != "--dry-run"] for args in (call.args, rest))
            name, *args = Options(rest, _PACKAGE_OPTIONS, stop=True).words or [""]
            if not _run_script(call, name, args) and call.name != "npm" and name:
                call.run([name, *args])
        elif verb in PACKAGE_COMMANDS or (call.name == "npm" and verb not in ("test", "t", "start")):
            if verb in ("install", "i", "ci", "version"):
                _run_script(call, verb, [])
            return None
        elif not _run_script(call, "test" if verb == "t" else verb, rest) and call.name != "npm":
            call.run([verb, *rest])
    return UNKNOWN


@handles("run-s run-p npm-run-all")
def _run_all(call: Call) -> str:
    for name in call.options().words:
        _run_script(call, name, [])
    return UNKNOWN


@handles(*RUNNERS)
def _runner(call: Call) -> str | None:
    words = [word for word in call.args if not word.startswith("-")]
    if call.name in ("hatch", "pdm", "pipenv", "rye", "pixi", "mise") and words[:1] == ["run"] and words[1:]:
        check_name(call, words[1])  # these run the project's named scripts as well as programs
    return unwrap(call)


@handles("make")
def _make(call: Call) -> str | None:
    options = call.options("-C --directory -f --file -I -o -W")
    if options.has("-n --dry-run --just-print -q --question"):
        return UNKNOWN
    with call.shell.apart():
        call.shell.enter(options.value("-C --directory", "."))
        file = options.value("-f --file", "Makefile")
        text = (call.input_text if file == "-" else call.shell.read(file)).replace("\\\n", " ")
        todo = [word for word in options.words if "=" not in word]
        for target in todo or re.findall(r"(?m)^(\w[\w-]*) *:(?!=)", text)[:1]:
            _make_target(call, text, target, depth=0)
    return None


def _make_target(call: Call, makefile: str, target: str, depth: int) -> None:
    rule = re.search(rf"(?m)^{re.escape(target)} *:(?!=)([^\n#]*+).*\n?((?:\t.*\n?)*)", makefile)
    check_name(call, target, read=bool(rule))
    if not rule or depth > 3:
        return
    call.shell.step()
    for needed in re.findall(r"(?<!\S)[\w-]+(?!\S)", rule[1]):
        _make_target(call, makefile, needed, depth + 1)
    for line in rule[2].splitlines():
        line = re.sub(
            r"\$\$|\$[({][^)}]*+[)}]?|\$.", lambda found: _make_variable(found[0]), line.lstrip("\t @-+")
        )
        _follow(call, line, line)


def _make_variable(text: str) -> str:
    return {"$$": "$", "$(MAKE)": "make", "$(RM)": "rm -f"}.get(text, "${__make__}")


@handles(*TASK_RUNNERS)
def _task_runner(call: Call) -> str | None:
    options = call.options("-e -s -t --target --targets --session -f --filter -x --tests -k")
    listing = "--list -l --summary --show --tasks -T --describe -n --dry --dry-run --dump --evaluate -m"
    if options.has(listing) or options.words[:1] in (["help"], ["tasks"], ["show"], ["list"]):
        return UNKNOWN
    words = options.words[: len(options.words) - len(options.after_dashes or ())]
    chosen = options.values("-e -s -t --target --targets --session")
    words = words[words[:1] in (["run"], ["run-script"]) :]
    for word in words[: TASK_RUNNERS[call.name]] + chosen:
        if "=" not in word and "/" not in word:
            check_name(call, word)
    return None
