"""Shell built-ins, and the small programs whose output later commands are built from."""

import os
import re

from surrogate.guard.disk import is_pattern
from surrogate.guard.programs.call import Call, handles
from surrogate.guard.shell.words import MAX_VALUE, NEXT, positional, unescape
from surrogate.guard.verdict import UNKNOWN, too_much

_FORMAT = re.compile(r"%[-+ #0-9.]*[a-zA-Z]")
_PLAIN_REGEX = re.compile(r"(\\\.|[\w./$^|-]){1,200}")  # no repetition, so it cannot run for long


@handles("cd pushd popd")
def _cd(call: Call) -> str:
    shell, start = call.shell, call.shell.folders
    folder = "".join(call.options().words[:1]) or shell.lookup("HOME")
    shell.enter(shell.lookup("OLDPWD") if folder == "-" or call.name == "popd" else folder)
    if not shell.is_folder(".") and not is_pattern(shell.folders[0]):
        shell.unsure_folders += start
    return ""


@handles(": true false exit return")
def _silent(call: Call) -> str:
    return ""


@handles("set")
def _set(call: Call) -> str:
    options = call.options("-o +o")
    call.shell.stops_on_error |= options.has("-e") or "errexit" in call.args
    if options.after_dashes is not None:
        call.shell.variables |= positional(options.after_dashes)
    return UNKNOWN


@handles("shift")
def _shift(call: Call) -> str:
    call.shell.variables |= positional(call.shell.lookup("@").split(NEXT)[1:])
    return ""


@handles("read mapfile readarray")
def _read(call: Call) -> str:
    names = call.options("-d -p -n -t -u").words or ["REPLY"]
    text = UNKNOWN if call.stdin is None or call.reads_file else call.stdin
    if call.name != "read":
        parts = [NEXT.join(text.splitlines())]
    else:
        parts = [text.partition("\n")[0]] if len(names) == 1 else []
    call.shell.variables |= dict(zip(names, parts + [UNKNOWN] * len(names), strict=False))
    return ""


@handles("eval")
def _eval(call: Call) -> str:
    return call.shell.script(" ".join(call.args), call.stdin)


@handles("trap")
def _trap(call: Call) -> str:
    words = call.options().words
    if len(words) > 1 and words[0] != "-":
        call.shell.later.append(words[0])
    return ""


@handles("alias")
def _alias(call: Call) -> str:
    for arg in call.args:
        call.script(arg.partition("=")[2])
    return ""


@handles("echo")
def _echo(call: Call) -> str:
    flags = call.args[0] if call.args and re.fullmatch("-[neE]+", call.args[0]) else ""
    text = " ".join(call.args[bool(flags) :])
    return (unescape(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


@handles("printf")
def _printf(call: Call) -> str:
    options = call.options("-v", stop=True)
    if not options.words:
        return UNKNOWN
    layout, *values = options.words
    if len(layout) * len(values) > MAX_VALUE:
        raise too_much("too long once expanded")
    layout, left = unescape(layout.replace("\\0", "\\n")), values[::-1]
    parts: list[str] = []
    while not parts or (left and _FORMAT.search(layout)):
        parts.append(_FORMAT.sub(lambda _: left.pop() if left else "", layout))
    call.shell.variables |= dict.fromkeys(options.values("-v"), "".join(parts))
    return "".join(parts)


@handles("cat")
def _cat(call: Call) -> str:
    sources = call.options().words or ["-"]
    texts = (
        call.stdin if name == "-" else call.shell.written(name) for name in sources if name != "/dev/null"
    )
    text = "".join(UNKNOWN if text is None else text for text in texts)
    return text if len(text) < MAX_VALUE else UNKNOWN


@handles("head tail uniq tac")
def _some_lines(call: Call) -> str:
    return (not call.options("-n -c").words and call.stdin) or UNKNOWN


@handles("grep egrep fgrep rg ag ack")
def _grep(call: Call) -> str:
    options = call.options("-e -f -m -A -B -C -g -t --glob --type --include --exclude --exclude-dir")
    words = options.values("-e")[:1] + options.words
    if options.has("-l -L --files --files-with-matches"):
        roots = words[not options.has("--files") :] or ["."]
        return "".join(f"{root}/{UNKNOWN}\n" if call.shell.is_folder(root) else f"{root}\n" for root in roots)
    if len(words) != 1 or not call.stdin or options.has("-o -c"):
        return UNKNOWN
    if {name for name, _ in options.given} - {"-v", "-E"} or not _PLAIN_REGEX.fullmatch(words[0]):
        return call.stdin
    return "".join(
        line
        for line in call.stdin.splitlines(keepends=True)
        if UNKNOWN in line or is_pattern(line) or bool(re.search(words[0], line)) != options.has("-v")
    )


@handles("ls")
def _ls(call: Call) -> str:
    options, shell = call.options(), call.shell
    words = options.words or ["."]
    if options.has("-d") or not shell.is_folder(words[0]):
        return "".join(f"{word}\n" for word in words)
    return "*\n"


@handles("pwd")
def _pwd(call: Call) -> str:
    return call.shell.lookup("PWD") + "\n"


@handles("realpath readlink dirname basename")
def _path_part(call: Call) -> str:
    word, *rest = call.options().words or [UNKNOWN]
    if call.name == "basename":
        return os.path.basename(word.rstrip("/")).removesuffix("".join(rest)) + "\n"
    if UNKNOWN in word:
        return UNKNOWN
    return (os.path.dirname(word) or "." if call.name == "dirname" else call.shell.absolute(word)[0]) + "\n"


@handles("which")
def _which(call: Call) -> str:
    return "".join(f"/usr/bin/{word}\n" for word in call.options().words)


@handles("date seq nproc uuidgen whoami hostname uname id wc")
def _plain_word(call: Call) -> str:
    """Their output is no path of the user's, and one word stands for it as well as another."""
    if call.name == "date" and call.has("-s", "--set"):
        raise call.crosses("outside", "sets the machine's clock")
    return "1\n"


@handles("mktemp")
def _mktemp(call: Call) -> str:
    options, disk = call.options("-p --suffix"), call.shell.disk
    template = "".join(options.words[:1])
    folder = options.value("-p --tmpdir") or (
        "" if template and not options.has("-t --tmpdir") else disk.temp
    )
    path = os.path.join(folder, f"{template or 'tmp.'}{len(disk.made)}")
    call.shell.write(path)
    disk.made.add(call.shell.absolute(path)[0])
    return path + "\n"
