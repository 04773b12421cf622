"""Python code, followed through its syntax tree. A value is the list of strings that it may stand for."""

import ast
import os
import re
import warnings
from itertools import islice, product

from surrogate.guard.inline import scripting
from surrogate.guard.patterns import names
from surrogate.guard.programs import databases, web
from surrogate.guard.programs.call import Call
from surrogate.guard.verdict import UNKNOWN

Value = list[str]
_MOST = 200

_DELETES = names("os.remove os.unlink os.rmdir os.removedirs os.truncate shutil.rmtree send2trash.send2trash")
_MOVES = names("os.rename os.replace os.renames shutil.move")
_COPIES = names("shutil.copy shutil.copy2 shutil.copyfile shutil.copytree os.symlink os.link")
_MAKES = names("os.mkdir os.makedirs os.chmod os.chown shutil.make_archive")
_WRITE_METHODS = names("write_text write_bytes touch mkdir chmod symlink_to")
_SAVE_METHODS = names("to_csv to_json to_parquet to_excel savefig extractall")
_SAME = names(
    "str list sorted Path PurePath abspath realpath normpath resolve absolute as_posix fspath strip"
)
_RUNS = re.compile(r"subprocess\.\w+|os\.(system|popen|exec\w+)|pty\.spawn|asyncio\.create_subprocess_\w+")
_HTTP = re.compile(r"(requests|httpx|aiohttp|urllib3|urllib\.request|http\.client)\.")
_SERVICES = re.compile(
    r"(slack_sdk|slack|twilio|sendgrid|yagmail|github|discord|telegram|tweepy|boto3|huggingface_hub)\..*\."
    r"(chat_post|send|create|put_|upload|delete|publish|post|merge|edit|terminate|update_)\w*"
    r"|huggingface_hub\.upload\w+|.*\.push_to_hub|smtplib\..*\.send(mail|_message)|ftplib\..*\.stor\w+"
)


def check(call: Call, code: str, args: list[str]) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(code.replace(UNKNOWN, "__unknown__"))
    except SyntaxError:  # newer syntax than ours, or code that will not run
        scripting.check(call, code, "python")
    else:
        _Reader(call, args).visit(tree)


def _joined(parts: list[Value], between: str) -> Value:
    rows = islice(product(*parts), _MOST)
    texts = (os.path.join(*row) if between == "/" and row else "".join(row) for row in rows)
    return [text if len(text) < 100_000 else UNKNOWN for text in texts]


class _Reader(ast.NodeVisitor):
    def __init__(self, call: Call, args: list[str]) -> None:
        self.call, self.shell = call, call.shell
        self.values: dict[str, Value] = {"sys.argv": ["-c", *args]}
        self.peer: Value = []  # where a socket was connected to
        self.origins: dict[str, str] = {}  # what a name was imported as, or made by

    def visit_Module(self, node: ast.Module) -> None:
        # Functions are read last, when the globals that they use are known.
        for child in sorted(
            node.body, key=lambda item: isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef)
        ):
            self.visit(child)

    def visit_Import(self, node: ast.Import) -> None:
        self.origins |= {alias.asname: alias.name for alias in node.names if alias.asname}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.origins |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}

    def visit_Assign(self, node: ast.Assign) -> None:
        self._bind(node.targets[0], node.value)

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, node.context_expr)

    def visit_For(self, node: ast.For) -> None:
        self._bind(node.target, node.iter)
        for child in node.body + node.orelse:
            self.visit(child)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> None:
        for generator in node.generators:
            self._bind(generator.target, generator.iter)
        self.generic_visit(node)

    visit_GeneratorExp = visit_ListComp

    def _bind(self, target: ast.expr | None, source: ast.expr) -> None:
        self.visit(source)
        if isinstance(target, ast.Name):
            self.values[target.id] = self._value(source)
            if isinstance(source, ast.Call):
                self.origins[target.id] = self._name(source)
        elif isinstance(target, ast.Tuple):  # each name may stand for any of the items
            self.values |= {
                item.id: self._value(source) for item in target.elts if isinstance(item, ast.Name)
            }

    def _name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self.origins.get(name, name)
            case ast.Attribute(owner, name):
                return f"{self._name(owner)}.{name}"
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                return module
            case ast.Call(function):
                return self._name(function)
        return "?"

    def _value(self, node: ast.expr | None) -> Value:
        self.shell.step()
        match node:
            case ast.Constant(str(text)):
                return [text.replace("__unknown__", UNKNOWN)]
            case ast.List(items) | ast.Tuple(items):
                return [text for item in items for text in self._value(item)][:_MOST]
            case ast.JoinedStr(parts):
                return _joined([self._value(part) for part in parts], "")
            case ast.FormattedValue(inner) | ast.Starred(inner) | ast.Attribute(inner, "name"):
                return self._value(inner)
            case ast.BinOp(ast.List() as left, ast.Add(), right):
                return self._value(left) + self._value(right)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                return _joined([self._value(left), self._value(right)], "/" * isinstance(operator, ast.Div))
            case ast.Attribute(inner, "parent"):
                return [os.path.join(path, "..") for path in self._value(inner)]
            case ast.Subscript(owner, ast.Constant(key)):
                return self._item(self._name(owner), key)
            case ast.Call():
                return self._result(node)
        if isinstance(node, ast.Name):
            return self.values.get(node.id, [UNKNOWN])
        return ["python" if node and self._name(node) == "sys.executable" else UNKNOWN]

    def _item(self, owner: str, key: object) -> Value:
        if owner == "sys.argv" and isinstance(key, int):
            return self.values[owner][key : key + 1] or [UNKNOWN]
        return [self.shell.lookup(str(key)) if owner == "os.environ" else UNKNOWN]

    def _result(self, node: ast.Call) -> Value:
        name = self._name(node.func)
        method = name.rpartition(".")[2]
        args = [self._value(arg) or [UNKNOWN] for arg in node.args]
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        subject = args if owner is None or name.startswith(("os.", "glob.")) else [self._value(owner), *args]
        home = self.shell.lookup("HOME")
        fixed = {"home": home, "cwd": ".", "getcwd": ".", "gettempdir": self.shell.disk.temp}
        if method in fixed:
            return [fixed[method]]
        if name.startswith("tempfile.") and method not in ("glob", "rglob", "joinpath"):
            return [f"{self.shell.disk.temp}/tmp0"]
        if method == "Path" or name == "os.path.join" or method in ("joinpath", "glob", "iglob"):
            return _joined(args if method == "Path" else subject, "/") if subject else ["."]
        if method in ("rglob", "iterdir"):
            return _joined([subject[0], ["**"], *args], "/")
        if name in ("os.getenv", "os.environ.get") and args:
            return [self.shell.variables.get(args[0][0], args[-1][0] if args[1:] else UNKNOWN)]
        if method == "with_suffix" and args:
            return [os.path.splitext(path)[0] + args[0][0] for path in subject[0]]
        return self._converted(node, name, subject, args)

    def _converted(self, node: ast.Call, name: str, subject: list[Value], args: list[Value]) -> Value:
        method, home = name.rpartition(".")[2], self.shell.lookup("HOME")
        if method == "split" and subject and (name == "shlex.split" or not args):
            return (args or subject)[0][0].split()
        if method == "expanduser" and subject:
            return [re.sub("^~", lambda _: home, path) for path in subject[0]]
        if _HTTP.match(name) or name.endswith(
            ("connect", "create_connection", "create_engine")
        ):  # a client stands for its address
            return (args or [self._keyword(node, "base_url", "url", "host")])[0]
        return subject[0] if subject and method in _SAME else [UNKNOWN]

    def _keyword(self, node: ast.Call, *wanted: str) -> Value:
        return next((self._value(item.value) for item in node.keywords if item.arg in wanted), [])

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        name = self._name(node.func)
        args = [self._value(arg) or [UNKNOWN] for arg in node.args]
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else []
        if _RUNS.fullmatch(name):
            self._start(node, name, args)
        elif _HTTP.match(name):
            self._request(node, name, owner, args)
        elif name == "socket.socket.connect" and args:
            self.peer = args[0]
        elif name.startswith("socket.") and ".send" in name:
            web.check_send(self.call, (args[-1] if name.endswith("sendto") else self.peer or owner)[:1])
        elif _SERVICES.fullmatch(name):
            raise self.call.crosses("send", f"calls {name}")
        elif name.startswith("git.") and name.endswith(".push"):
            raise self.call.crosses("push", "pushes")
        elif name.endswith((".execute", ".executescript")) and args and "sqlite3" not in name:
            databases.check_statements(self.call, args[0][0], owner)
        elif name == "os.chdir" and args:
            self.shell.enter(args[0][0])
        else:
            self._touch(node, name, owner, args)

    def _start(self, node: ast.Call, name: str, args: list[Value]) -> None:
        argv = args[0] if args else self._keyword(node, "args")
        with self.shell.apart(), self.shell.trust():
            self.shell.enter("".join(self._keyword(node, "cwd")[:1]) or ".")
            if len(argv) == 1 and not name.endswith("_exec") and not name.startswith("os.exec"):
                self.shell.script(argv[0])
            else:
                words = [word for arg in args for word in arg] or argv
                self.shell.run(words[name.startswith("os.exec") :])

    def _request(self, node: ast.Call, name: str, owner: Value, args: list[Value]) -> None:
        method = name.rpartition(".")[2]
        if method in ("request", "stream") and args:
            method, args = args[0][0].lower(), args[1:]
        elif method in ("Request", "urlopen"):
            has_body = args[1:] or self._keyword(node, "data")
            method = "".join(self._keyword(node, "method")).lower() or ("post" if has_body else "get")
        if method in ("post", "put", "patch", "delete"):
            urls = args[0] if args else self._keyword(node, "url")
            web.check_send(self.call, owner if "".join(urls).startswith("/") else urls)

    def _emptied(self, node: ast.Call) -> Value:
        match node:
            case ast.Call(ast.Attribute(path, "write_text"), [ast.Constant("")]) | ast.Call(
                ast.Attribute(ast.Call(ast.Name("open"), [path, ast.Constant("w")])), [] | [ast.Constant("")]
            ):
                return [text for text in self._value(path) if UNKNOWN not in text]
        return []

    def _touch(self, node: ast.Call, name: str, owner: Value, args: list[Value]) -> None:
        method, first = name.rpartition(".")[2], args[0] if args else [UNKNOWN]
        if name in _DELETES or method in ("unlink", "rmdir"):
            for path in first if name in _DELETES else owner:
                self.shell.delete(path)
            return
        written: Value = []
        for path in self._emptied(node):
            self.shell.write(path, "")
        with self.shell.trust():  # an edit to a computed path is everyday work, and the sandbox bounds it
            if name in _MOVES or (method == "rename" and len(args) == 1):
                for source in first if name in _MOVES else owner:
                    self.shell.run(["mv", "--", source, args[-1][0]])
            elif method == "open":
                function = name in ("open", "io.open", "codecs.open", "gzip.open")
                modes = self._keyword(node, "mode") or [arg[0] for arg in args[function:]][:1]
                written = (first if function else owner) if re.search("[wax+]", "".join(modes)) else []
            elif name in _COPIES or name in _MAKES or method in _SAVE_METHODS:
                written = args[-1] if name in _COPIES and args else first
            elif method in _WRITE_METHODS:
                written = owner
            for path in written:
                self.shell.run(["touch", "--", path])
