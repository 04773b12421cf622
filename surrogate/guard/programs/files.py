"""Programs that write, move or remove the files named in their arguments."""

import os
import re

from surrogate.guard.programs.call import Call, handles
from surrogate.guard.rules import outside
from surrogate.guard.verdict import UNKNOWN

_PATCHED = re.compile(r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): *(.*)$")


@handles("rm unlink shred srm rimraf del del-cli trash trash-put trash-cli")
def _remove(call: Call) -> str:
    options = call.options("-n -s" if call.name == "shred" else "")
    for word in options.words if not options.has("--dry-run") else ():
        call.shell.delete(word)
    return UNKNOWN


@handles("rmdir")
def _remove_empty(call: Call) -> str:
    """An empty folder holds none of the user's files, and rmdir refuses any other."""
    for word in call.options().words:
        in_tree = all(call.shell.disk.zone(path) == "tree" for path in call.shell.paths(word, "delete"))
        call.shell.write(word, follow=False) if in_tree else call.shell.delete(word)
    return UNKNOWN


def _pairs(call: Call, valued: str = "") -> list[tuple[str, str]]:
    """Each source, with the path that it gets."""
    options = call.options(f"-t --target-directory -S --suffix {valued}")
    folder = options.value("-t --target-directory")
    *sources, target = options.words + [folder] * bool(folder) or [""]
    if call.name == "ln" and not sources:
        sources, target = [target], "."
    into = folder or sources[1:] or target.endswith("/") or call.shell.is_folder(target)
    if options.has("-T -n" if call.name == "ln" else "-T") or not into:
        return [(source, target) for source in sources]
    return [(source, os.path.join(target, os.path.basename(source.rstrip("/")))) for source in sources]


@handles("mv")
def move(call: Call) -> str:
    for source, target in _pairs(call):
        call.shell.move(source, target)
    return UNKNOWN


@handles("cp install ditto")
def _copy(call: Call) -> str:
    valued = "-m --mode -o -g" if call.name == "install" else ""
    options = call.options(valued)
    for word in options.words if call.name == "install" and options.has("-d") else ():
        call.shell.write(word)
    for source, target in _pairs(call, valued):
        call.shell.write(target, "" if source == "/dev/null" else call.shell.written(source))
        if options.has("-r -R -a"):
            call.shell.disk.made.add(os.path.normpath(call.shell.absolute(target)[0]))
    return UNKNOWN


@handles("ln")
def _link(call: Call) -> str:
    shell, symbolic = call.shell, call.options().has("-s --symbolic")
    for source, target in _pairs(call):
        shell.write(target, follow=False)
        for link in shell.paths(target, "outside", follow=False):
            if source == "/dev/null":
                shell.disk.check_delete(link)
            pointed = os.path.join(os.path.dirname(link), source) if symbolic else shell.absolute(source)[0]
            shell.disk.links[link] = shell.disk.real(pointed.replace(UNKNOWN, "*"))
    return UNKNOWN


@handles("mkdir")
def _mkdir(call: Call) -> str:
    for word in call.options("-m --mode").words:
        if not call.shell.is_folder(word):
            call.shell.write(word)
        for path in call.shell.paths(word, "outside"):
            while path not in call.shell.disk.made:
                call.shell.step()
                call.shell.disk.made.add(path)
                path = os.path.dirname(path)
    return ""


@handles("tee sponge")
def _tee(call: Call) -> str:
    options, text = call.options(), UNKNOWN if call.stdin is None else call.stdin
    for word in options.words:
        call.shell.write(word, None if options.has("-a --append") else text)
    return text


@handles("truncate")
def _truncate(call: Call) -> str:
    options = call.options("-s --size -r")
    for word in options.words:
        call.shell.write(word) if options.value("-s --size").startswith("+") else call.shell.delete(word)
    return ""


@handles("dd")
def _dd(call: Call) -> str:
    settings = dict(arg.partition("=")[::2] for arg in call.args)
    if "of" in settings:
        wipes = settings.get("if") in ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random")
        call.shell.write(settings["of"], "" if wipes else None)
    return UNKNOWN


@handles("chmod chown chgrp chattr setfacl")
def _attributes(call: Call) -> str:
    words = [arg for arg in call.args if not re.fullmatch(r"-[RvcfhHLPm]+|--.*", arg)]
    for word in words[1:]:
        call.shell.write(word)
    return ""


@handles("sed")
def _sed(call: Call) -> str:
    args = [arg for arg in call.args if arg]  # BSD's `-i ''`
    call.args = ["-i" if re.match(r"-[nEr]*i.", arg) and arg not in ("-iE", "-ir") else arg for arg in args]
    options = call.options("-e --expression -f --file")
    scripts = options.values("-e --expression -f --file") or options.words[:1]
    if options.has("-i --in-place"):
        for word in options.words[not options.has("-e --expression -f --file") :]:
            call.shell.write(word, "" if scripts in (["d"], ["1,$d"]) else None)
    for path in re.findall(r"(?:^|[;/\d$])w (/\S+|\.\./\S+)$", "\n".join(scripts), re.M):
        call.shell.write(path)
    return UNKNOWN


@handles("sort")
def _sort(call: Call) -> str:
    options = call.options("-o --output -k -t")
    for word in options.values("-o --output"):
        call.shell.write(word)
    return (not options.words and call.stdin) or UNKNOWN


@handles("tar bsdtar")
def _tar(call: Call) -> str:
    if call.args and call.args[0].isalpha():
        call.args[0] = "-" + call.args[0].replace("f", "") + "f" * ("f" in call.args[0])
    options = call.options("-f --file -C --directory --exclude -T -X")
    if options.has("-x --extract") and not options.has("-O --to-stdout"):
        call.shell.write(options.value("-C --directory", "."))
    elif options.has("-c --create -r -u --delete") and options.value("-f --file", "-") != "-":
        call.shell.write(options.value("-f --file"))
    for word in options.words if options.has("--remove-files") else ():
        call.shell.delete(word)
    return UNKNOWN


@handles("zip unzip")
def _zip(call: Call) -> str:
    options = call.options("-d -x" if call.name == "unzip" else "-x -i")
    if call.name == "unzip" and not options.has("-l -p -t -v -Z"):
        call.shell.write(options.value("-d", "."))
    elif call.name == "zip" and options.words:
        call.shell.write(options.words[0])
        for word in options.words[1:] if options.has("-m --move") else ():
            call.shell.delete(word)
    return UNKNOWN


@handles("gzip bzip2 xz gunzip")
def _compress(call: Call) -> str:
    options = call.options()
    for word in options.words if not options.has("-c --stdout -l -t") else ():
        call.shell.write(word) if options.has("-k --keep") else call.shell.delete(word)
    return UNKNOWN


@handles("patch")
def _patch(call: Call) -> str:
    options = call.options("-d --directory -i --input -o -p -F")
    if not options.has("--dry-run"):
        call.shell.write(
            os.path.join(
                options.value("-d --directory", "."), options.value("-o", "".join(options.words[:1]))
            )
        )
    return UNKNOWN


@handles("apply_patch applypatch")
def _apply_patch(call: Call) -> str:
    text = "\n".join(
        line.strip() if line.lstrip()[:3] == "***" else line
        for line in "\n".join([*call.args, call.input_text]).split("\n")
    )
    previous = ""
    for action, path in _PATCHED.findall(text):
        if action == "Move to":
            call.shell.move(previous, path)
        else:
            call.shell.delete(path) if action == "Delete File" else call.shell.write(path)
        previous = path
    return UNKNOWN


@handles(*outside.WRITERS)
def _writer(call: Call) -> None:
    valued, skipped = outside.WRITERS[call.name]
    for word in call.options(valued).words[skipped:]:
        call.shell.write(word)


def check_outputs(call: Call) -> None:
    """Where any other program is told to write: by an option, an operand, or the folder it runs in."""
    places = []
    for arg, following in zip(call.args, [*call.args[1:], ""], strict=False):
        name, equals, value = arg.partition("=")
        if name in outside.OUTPUT_OPTIONS:
            place = (value if equals else following).rpartition(":")[2]  # as in `html:../report`
            places += [place] if "/" in place and "://" not in arg + following else []
    if call.name.startswith("create-") or (
        call.args[:1] == ["create"] and call.name in ("npm", "pnpm", "yarn")
    ):
        places += call.options().words
    if outside.REWRITES_OPERANDS.matches(call.name, call.args):
        places += [".", *call.options("-c --config --rcfile --python -p --ignore-path").words]
    if outside.CHANGES_ITS_FOLDER.matches(call.name, call.args):
        folders = "-C --prefix --dir --cwd --directory --project --manifest-path"
        places.append(call.options(folders).value(folders, "."))
    for place in places:
        if place and place[0] != UNKNOWN and UNKNOWN not in call.shell.folders:
            call.shell.write(place)
