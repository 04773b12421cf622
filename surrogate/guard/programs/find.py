"""`find`, tried on the user's files. Whatever else it may meet is the worker's own or ignored."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from surrogate.guard.disk import within
from surrogate.guard.patterns import names
from surrogate.guard.programs.call import Call, handles
from surrogate.guard.verdict import UNKNOWN

SAMPLE = 50  # of the user's files that one action is judged on; for a deletion the first one decides

_RUNS = names("-exec -execdir -ok -okdir")
_ALWAYS = names("-depth -d -xdev -mount -follow -maxdepth -mindepth -regextype -true -noleaf")
_ACTIONS = _RUNS | names("-delete -print -print0 -printf -ls")
_BARE = names(
    "-delete -print -print0 -ls -prune -empty -depth -d -xdev -mount -follow -true -quit -executable"
)

Test = tuple[str, list[str]]
Truth = bool | None  # None: it may go either way


def _split(args: list[str]) -> tuple[list[str], list[Test]]:
    rest = [arg for arg in reversed(args) if arg not in ("-L", "-H", "-P", "-E")]
    roots, tests = [], []
    while rest and not rest[-1].startswith(("-", "(", "!")):
        roots.append(rest.pop())
    while rest:
        name, values = rest.pop(), []
        if name in _RUNS:
            while rest and (word := rest.pop()) not in (";", "+"):
                values.append(word)
        elif name.startswith("-") and name not in _BARE | {"-o", "-or", "-a", "-and", "-not"} and rest:
            values.append(rest.pop())
        tests.append((name, values))
    return roots or ["."], tests


class _Trial:
    """One path, taken through the expression. `reached` gets the actions that may happen to it."""

    def __init__(self, tests: list[Test], shown: str, real: str, folder: bool) -> None:
        self.todo, self.shown, self.real, self.folder = tests[::-1], shown, real, folder
        self.reached: list[Test] = []
        self.pruned = False
        self.result = self._either(True)

    def _either(self, live: Truth) -> Truth:
        result = self._both(live)
        while self.todo and self.todo.pop()[0] != ")":
            other = self._both(False if result else live)
            result = result or other or (None if None in (result, other) else False)
        return result

    def _both(self, live: Truth) -> Truth:
        result: Truth = True
        while self.todo and self.todo[-1][0] not in ("-o", "-or", ")"):
            one = self._one(result if live is not False else False)
            result = False if False in (result, one) else result and one
        return result

    def _one(self, live: Truth) -> Truth:
        name, values = test = self.todo.pop()
        if name in ("!", "-not") and self.todo:
            inner = self._one(live)
            return None if inner is None else not inner
        if name == "(":
            return self._either(live)
        if name in _ACTIONS and live is not False:
            self.reached.append(test)
        self.pruned |= name == "-prune" and live is True
        return None if name in _RUNS else self._test(name, "".join(values).replace(UNKNOWN, "*"))

    def _test(self, name: str, value: str) -> Truth:
        if name in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            subject = (
                os.path.basename(self.shown) if name.endswith("name") and name != "-wholename" else self.shown
            )
            return (
                fnmatchcase(subject.lower(), value.lower()) if name[1] == "i" else fnmatchcase(subject, value)
            )
        if name in ("-type", "-xtype"):
            return ("d" if self.folder else "f") in value
        if name == "-regex" and (ending := re.fullmatch(r"\.\*\\(\.\w+)\$?", value)):
            return self.shown.endswith(ending[1])
        if name == "-empty":
            return not self.folder and os.path.isfile(self.real) and not os.path.getsize(self.real)
        return True if name in _ALWAYS | _ACTIONS or name in ("-a", "-and", "-prune") else None


def _candidates(call: Call, root: str, real: str) -> Iterator[tuple[str, str]]:
    disk = call.shell.disk
    yield root, real
    start = disk.relative(real)
    for name in sorted(disk.kept | {disk.relative(path) for path in disk.renamed}):
        if name != start and (not start or within(name, start)):
            yield os.path.join(root, name[len(start) :].lstrip("/")), f"{disk.tree}/{name}"


def _matches(call: Call, root: str, real: str, tests: list[Test]) -> Iterator[tuple[Test, str]]:
    disk = call.shell.disk
    limits = {
        name: int(values[0]) for name, values in tests if name.endswith("depth") and "".join(values).isdigit()
    }
    narrowed = any(name not in _ACTIONS | _ALWAYS | {"-type"} for name, _ in tests)
    # One made-up file stands for everything that is not the user's.
    stand_in = (
        os.path.join(root, "found") if narrowed or disk.zone(real) == "tree" else os.path.join(root, "*")
    )
    yield from ((test, stand_in) for test in tests if test[0] in _ACTIONS)
    if disk.zone(real) != "tree":
        return
    pruned: list[str] = []
    folders, count = {path.rpartition("/")[0] for path in disk.kept}, 0
    for shown, path in _candidates(call, root, real):
        depth = path[len(real) :].count("/")
        if count > SAMPLE:
            return
        if not limits.get("-mindepth", 0) <= depth <= limits.get("-maxdepth", depth):
            continue
        if any(within(path, folder) for folder in pruned):
            continue
        call.shell.check_time()
        trial = _Trial(tests, shown, path, disk.relative(path) in folders or os.path.isdir(path))
        pruned += [path] * trial.pruned
        count += bool(trial.reached)
        yield from ((test, shown) for test in trial.reached)


@handles("find")
def _find(call: Call) -> str:
    roots, tests = _split(call.args)
    if not any(name in _ACTIONS for name, _ in tests):
        tests = [("(", []), *tests, (")", []), ("-print", [])]
    for name, values in tests:
        if name.startswith(("-fprint", "-fls")):
            call.shell.write("".join(values))
    output = []
    for root in roots:
        known = call.shell.absolute(root)[0][0] != UNKNOWN
        for real in list(call.shell.paths(root, "delete"))[:SAMPLE] if known else [""]:
            for (name, values), path in _matches(call, real if "*" in root else root, real, tests):
                if name == "-delete":
                    call.shell.delete(path)
                elif name in _RUNS:
                    output.append(call.run([word.replace("{}", path) for word in values]))
                else:
                    output.append(f"{path}\n")
    return "".join(output)


@handles("fd fdfind")
def _fd(call: Call) -> str:
    marks = [place for place, arg in enumerate(call.args) if arg in ("-x", "-X", "--exec", "--exec-batch")]
    argv = call.args[marks[0] + 1 :] if marks else []
    call.args = call.args[: marks[0]] if marks else call.args
    options = call.options("-e --extension -t --type -E --exclude -d --max-depth")
    pattern, *roots = options.words or [""]
    plain = pattern.replace("\\.", ".").strip("^$")
    name = pattern if options.has("-g --glob") else f"*{plain}*" if not set(plain) & set("*+?[(|\\") else "*"
    tests = ["-iname", "*" if pattern == "." else name]
    if len(endings := options.values("-e --extension")) == 1:
        tests += ["-name", f"*.{endings[0]}"]
    action = ["-exec", *argv, *["{}"] * ("{}" not in "".join(argv)), ";"] if argv else []
    return call.run(["find", *(roots or ["."]), "-mindepth", "1", *tests, *action])
