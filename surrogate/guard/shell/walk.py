"""Follows a command's syntax tree, and hands each program that it would start to be judged.

Each step gives what it would print, as far as that can be told, so that `$(...)`, `xargs` and `| sh`
can be followed.
"""

import re
from collections.abc import Sequence
from contextlib import nullcontext

from tree_sitter import Node

from surrogate.guard.disk import Disk
from surrogate.guard.programs.call import Call
from surrogate.guard.programs.judge import judge
from surrogate.guard.programs.web import check_socket
from surrogate.guard.shell import words
from surrogate.guard.shell.grammar import parse
from surrogate.guard.shell.source import MARK, simplify
from surrogate.guard.shell.state import State
from surrogate.guard.shell.words import NEXT, positional, text_of
from surrogate.guard.verdict import UNKNOWN, Unclear, too_much

MAX_LENGTH = 200_000

_BRANCHES = ("elif_clause", "else_clause", "case_item", "c_style_for_statement")
_STOPS = re.compile(r"(exit|return|continue|break)\b|\{[^{}]{0,200}\b(exit|return)\b")


class Shell(State):
    def __init__(self, disk: Disk, cwd: str) -> None:
        super().__init__(disk, cwd)
        self.functions: dict[str, Node] = {}
        self.stops_on_error = False
        self.later: list[str] = []  # what traps will run
        self.followed: set[str] = set()  # the project's scripts that are being read, lest they loop
        self.unsure_folders: tuple[str, ...] = ()  # where we stay if the last `cd` fails

    def script(self, text: str, stdin: str | None = None) -> str:
        if len(text) > MAX_LENGTH:
            raise too_much(f"longer than {MAX_LENGTH} characters")
        if re.search(f"(^|[;&|\n])[ \t]*{UNKNOWN}", text):
            raise Unclear(
                "outside", "The guard cannot see the code that the shell would run", "Run it directly."
            )
        root = parse(simplify(text).replace(UNKNOWN, "${__unknown__}").replace(NEXT, " "))
        outer, self.later = self.later, []
        output = self._visit(root, stdin)
        traps, self.later = self.later, outer
        for trap in traps:
            self.script(trap)
        return output

    def run(self, argv: Sequence[str], stdin: str | None = None) -> str:
        """Judge one program, and give its output."""
        if not argv:
            return ""
        with self.deeper():
            output = None
            if body := self.functions.pop(argv[0], None):  # popped, so that recursion ends
                self.variables |= positional(argv[1:])
                output = self._visit(body, stdin)
                self.functions[argv[0]] = body
            try:  # the program of that name is judged too, in case the function is out of scope
                printed = judge(Call(self, argv[0], list(argv[1:]), stdin))
            except Unclear:
                if not self.trusting:
                    raise
                printed = UNKNOWN
            return printed if output is None else output

    def subshell(self, node: Node, stdin: str | None = None) -> str:
        with self.apart():
            return self._sequence(node.named_children, stdin)

    def _visit(self, node: Node, stdin: str | None, redirects: Sequence[Node] = ()) -> str:
        with self.deeper():
            # The grammar hangs a redirect on a whole list or pipeline; it belongs to the last command.
            if node.type == "redirected_statement":
                own = [child for child in node.named_children if child.type.endswith("_redirect")]
                body = node.child_by_field_name("body")
                return (
                    self._visit(body, stdin, [*own, *redirects]) if body else self._command(node, stdin, ())
                )
            if node.type == "list":
                return self._list(node, stdin, redirects)
            if node.type == "pipeline":
                return self._pipeline(node, stdin, redirects)
            if node.type == "command":
                return self._command(node, stdin, redirects)
            if node.type == "negated_command":
                return self._visit(node.named_children[0], stdin, redirects)
            stdin, targets, _ = self._open(redirects, stdin)
            return self._deliver(self._compound(node, stdin), targets)

    def _compound(self, node: Node, stdin: str | None) -> str:
        match node.type:
            case "subshell":
                return self.subshell(node, stdin)
            case "for_statement":
                return self._for(node, stdin)
            case "while_statement":
                return self._while(node, stdin)
            case "if_statement":
                clauses = [child for child in node.named_children if child.type.endswith("_clause")]
                with self.perhaps():
                    output = self._sequence(
                        [child for child in node.named_children if child not in clauses], stdin
                    )
                return output + self._sequence(clauses, stdin)
            case "function_definition":
                self._define(node)
            case "variable_assignment":
                self.variables |= self._assignment(node)
            case kind if kind in _BRANCHES:
                with self.perhaps():
                    return self._sequence(node.named_children, stdin)
            case "unset_command":
                self.variables |= {text_of(name): "" for name in node.named_children}
                return self._sequence(node.named_children, stdin)
            case kind if (
                kind in ("string", "concatenation") or "substitution" in kind or not node.child_count
            ):
                words.value(self, node)
            case _:
                return self._sequence(node.named_children, stdin)
        return ""

    def _sequence(self, nodes: Sequence[Node], stdin: str | None) -> str:
        output = []
        for child in nodes:
            if (after := child.next_sibling) and after.type == "&":
                with self.apart():
                    output.append(self._visit(child, stdin))
            else:
                output.append(self._visit(child, stdin))
            self._settle(certain=self.stops_on_error)
        return "".join(output)

    def _settle(self, *, certain: bool) -> None:
        if not certain:
            self.may_be_in(self.unsure_folders)
        self.unsure_folders = ()

    def _list(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str:
        steps: list[tuple[str, Node, Sequence[Node]]] = []
        while node.type == "list":  # a long chain nests to the left
            steps.append((node.children[1].type, node.children[-1], redirects))
            node, redirects = node.children[0], ()
            body = node.child_by_field_name("body") if node.type == "redirected_statement" else None
            if body and body.type == "list":
                node, redirects = body, node.named_children[1:]
        output, before = self._visit(node, stdin, redirects), node
        for operator, step, own in reversed(steps):
            if operator == "||":
                self._settle(certain=bool(_STOPS.match(text_of(step))))
            start = self.folders
            with self.perhaps() if operator == "||" else nullcontext():
                printed = self._visit(step, stdin, own)
            if before.type == "test_command" or text_of(before).split()[:1] in (["test"], ["false"]):
                self.unsure_folders += start
            output, before = (output if operator == "||" and not printed else output + printed), step
        return output

    def _pipeline(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str:
        stages = node.named_children
        for stage in stages:
            # zsh runs the last stage in the shell itself, so a `cd` there may last.
            with self.perhaps() if stage == stages[-1] else self.apart():
                stdin = self._visit(stage, stdin, redirects if stage == stages[-1] else ())
        return stdin or ""

    def _for(self, node: Node, stdin: str | None) -> str:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        assert name and body
        items = [
            item for word in node.children_by_field_name("value") for item in words.arguments(self, word)
        ]
        output = []
        for item in items or self.lookup("@").split(NEXT):
            self.variables[text_of(name)] = item
            output.append(self._visit(body, stdin))
        return "".join(output)

    def _while(self, node: Node, stdin: str | None) -> str:
        reads = stdin and re.search(r"\bread\b", text_of(node))
        lines = (stdin or "").splitlines() if reads else [stdin]
        with self.perhaps():
            return "".join(self._sequence(node.named_children, line) for line in lines)

    def _define(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        assert name and body
        # Judged now as well, since a later command may call it. Only what is certain counts here.
        with self.apart(positional([UNKNOWN] * 9)), self.trust():
            self._visit(body, None)
        self.functions[text_of(name)] = body

    def _assignment(self, node: Node) -> dict[str, str]:
        target, given = node.children[0], node.child_by_field_name("value")
        name, held = text_of(target), words.value(self, given) if given else ""
        if target.type == "subscript":
            words.value(self, target)
            return {name.partition("[")[0]: UNKNOWN}
        if node.children[1].type == "+=":
            held = self.variables.get(name, "") + (NEXT if given and given.type == "array" else "") + held
        return {name: held}

    def _command(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str:
        argv: list[str] = []
        assigned: dict[str, str] = {}
        own = [child for child in node.children if child.type.endswith("_redirect")]
        for child in node.children:
            if child.type == "variable_assignment":
                assigned |= self._assignment(child)
            elif child.type == "subshell":  # as in `time (make)`
                self.subshell(child, stdin)
            elif child not in own:
                argv += words.arguments(self, child)
        stdin, targets, more = self._open([*own, *redirects], stdin)
        with self.apart(assigned) if assigned and argv else nullcontext():
            self.variables |= assigned
            output = self.run(argv + more, stdin)
            read = {name: self.lookup(name) for name in argv[1:] if argv[0] == "read"}
        self.variables |= read
        return self._deliver(output, targets)

    def _open(
        self, redirects: Sequence[Node], stdin: str | None
    ) -> tuple[str | None, list[tuple[str, str]], list[str]]:
        """The input, the files that take the output, and arguments that the grammar hung on a redirect."""
        targets, more = [], []
        for redirect in redirects:
            given = redirect.children_by_field_name("destination")
            operator = "".join(text_of(child) for child in redirect.children if child not in given)
            word = words.value(self, given[0]) if given and not operator.endswith("-") else "-"
            more += [arg for extra in given[word != "-" :] for arg in words.arguments(self, extra)]
            if word.startswith(MARK):
                stdin = word[len(MARK) :]
            elif word.startswith(("/dev/tcp/", "/dev/udp/")):
                check_socket(word)
            elif "<" in operator:
                stdin = "" if word == "/dev/null" else self.written(word) or UNKNOWN + word
            elif not ("&" in operator[1:] and re.fullmatch(r"\d*-?", word)):
                self._check_target(word)
                if not operator[0].isdigit() or operator[0] == "1":
                    targets.append((operator, self.absolute(word)[0]))
        return stdin, targets, more

    def _check_target(self, word: str) -> None:
        try:
            self.write(word)
        except Unclear:
            if not self.trusting:
                raise

    def _deliver(self, output: str, targets: list[tuple[str, str]]) -> str:
        for operator, path in targets:
            if path[0] != UNKNOWN:
                self.write(
                    path, (self.written(path) or UNKNOWN + "\n") + output if ">>" in operator else output
                )
        return "" if targets else output
