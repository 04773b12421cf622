"""JavaScript, Ruby, Perl, PHP and awk, read loosely: calls are found by name, outside strings."""

import os
import re

from surrogate.guard.programs import web
from surrogate.guard.programs.call import Call
from surrogate.guard.verdict import UNKNOWN

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?""", re.S)
_PIECE = re.compile(r"«(\d+)»|\$?[A-Za-z_][\w.]*")
_NAMES = {
    "delete": r"(?:rm|rmdir|unlink|remove|emptyDir|truncate)Sync|unlink|rimraf(?:\.sync)?|rmtree|remove_tree"
    r"|(?:fs\w*|promises|Deno|»\))\.(?:rm|rmdir|remove)"
    r"|FileUtils\.(?:rm\w*|remove\w*)|(?:File|Dir)\.delete|os\.remove",
    "write": r"(?:write|append|writeText|output)File(?:Sync)?|createWriteStream|mkdir(?:Sync|_p)?"
    r"|(?:File|IO|Bun)\.write|file_put_contents",
    "copy": r"(?:copyFile|cp|symlink)Sync|copyFile|FileUtils\.cp\w*",
    "move": r"rename(?:Sync)?|FileUtils\.mv",
    "open": r"f?open(?:Sync)?",
    "run": r"(?:exec|execFile|spawn)Sync|(?<![/\w]\.)exec|(?:cp|child_process)\.exec"
    r"|execFile|execa|spawn|system|shell_exec|passthru|popen|subprocess\.\w+",
    "fetch": r"fetch|axios|got|https?\.request|(?<=»\)\.)request",
    "post": r"(?:axios|got|ky|superagent|requests|httpx|HTTP|HTTParty|Faraday|RestClient|»\))"
    r"\.(?:post\w*|put|patch|delete)|(?<=->)post\w*",
    "mail": r"sendMail|SMTP\.start|mail(?=\()",
}
_CALL = re.compile(
    r"(?:(?<!\w)|(?=»))(?:"
    + "|".join(rf"(?P<{kind}>{names})" for kind, names in _NAMES.items())
    + r")\b\s*(?P<bracket>\()?"
)
_CHANGES = re.compile(r"\b(method\W{1,4}(post|put|patch|delete)|body\s*:)", re.I)


def check(call: Call, code: str, language: str) -> None:
    reader = _Reader(call, code)
    for found in _CALL.finditer(reader.code):
        call.shell.step()
        kind = next(name for name in _NAMES if found[name])
        if found["bracket"] or (
            language in ("perl", "ruby") and reader.code[found.end() :][:1] in ("«", "$", "g")
        ):
            reader.check(kind, reader.arguments(found.end()))
    with call.shell.trust():
        for text in reader.strings:
            if text[0] == "`" and language in ("ruby", "perl", "php"):
                call.script(text[1:-1])
        for operator, number in re.findall(r"(>|\|)\s*«(\d+)»", reader.code) if language == "awk" else ():
            text = reader.strings[int(number)][1:-1]
            call.script(text) if operator == "|" else call.run(["touch", "--", text])


class _Reader:
    def __init__(self, call: Call, code: str) -> None:
        self.call, self.source = call, code
        self.strings: list[str] = []
        code = re.sub(r"\bq[wq]?\(([^()'\n]*)\)", r"'\1'", code.replace("«", " "))  # Perl's quotes
        self.code = _STRING.sub(self._lift, code)
        home, temp = call.shell.lookup("HOME"), call.shell.disk.temp
        self.known = {
            "homedir": home,
            "HOME": home,
            "home": home,
            "tmpdir": temp,
            "cwd": ".",
            "__dirname": ".",
        }
        for name, expression in re.findall(r"(?<![\w$])(\$?\w++)\s*+=(?![=>~])([^;\n]{1,200})", self.code):
            call.shell.step()
            self.known[name] = self.value(expression)[:1000]

    def _lift(self, found: re.Match[str]) -> str:
        self.strings.append(found[0])
        return f"«{len(self.strings) - 1}»"

    def arguments(self, start: int) -> list[str]:
        args, depth = [""], 0
        for char in self.code[start : start + 500]:
            depth += (char in "([{") - (char in ")]}")
            if depth < 0 or (depth == 0 and char in ";\n" and args[-1].strip()):
                break
            if char == "," and depth == 0:
                args.append("")
            else:
                args[-1] += char
        return args

    def pieces(self, expression: str) -> list[str]:
        expression = re.sub(r"require\(«\d+»\)\.", "", expression)
        found = []
        for piece in _PIECE.finditer(expression):
            name = piece[0].rpartition(".")[2]
            if piece[1]:
                found.append(
                    re.sub(
                        r"[$#]\{([^{}]*)\}|\$ENV\{(\w+)\}", self._filled, self.strings[int(piece[1])][1:-1]
                    )
                )
            elif name in self.known or not re.match(r"\s*\(|glob|new", expression[piece.end() :] + piece[0]):
                found += [] if name in ("glob", "new") else [self.known.get(name, UNKNOWN)]
        return found

    def _filled(self, found: re.Match[str]) -> str:
        return self.known.get((found[1] or found[2] or "").rstrip("()").rpartition(".")[2], UNKNOWN)

    def value(self, expression: str) -> str:
        pieces = self.pieces(expression) or [UNKNOWN]
        text = os.path.join(*pieces) if re.search("join|resolve", expression) else "".join(pieces)
        return self.known["home"] + text[1:] if text.startswith("~/") else text

    def check(self, kind: str, args: list[str]) -> None:
        call, values = self.call, [self.value(arg) for arg in args]
        if kind == "delete":
            call.shell.delete(values[0])
        elif kind in ("post", "mail") or (kind == "fetch" and _CHANGES.search(self.source)):
            web.check_send(call, self.pieces(args[0])[:1] if "{" not in args[0] else self._hosts())
        with call.shell.trust():
            if kind == "run":
                argv = [word for arg in args if "{" not in arg for word in self.pieces(arg)]
                call.script(values[0]) if len(argv) == 1 or "+" in args[0] else call.run(argv)
            elif kind == "move":
                call.run(["mv", "--", *values[:2]])
            elif kind in ("write", "copy"):
                call.run(["touch", "--", values[kind == "copy" and len(values) > 1]])
            elif kind == "open" and any(re.fullmatch(r"[wa]\+?b?|>.*", value) for value in values[1:]):
                call.run(["touch", "--", values[-1].lstrip("> ") if ">" in values[1] else values[0]])

    def _hosts(self) -> list[str]:
        return re.findall(r"""\b(?:host|hostname|url)\s*:\s*['"`]([^'"`]+)""", self.source)
