"""Turns a word of the syntax tree into the arguments that bash would make of it. Globs stay as written."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tree_sitter import Node

from surrogate.guard.shell.source import unparsed
from surrogate.guard.verdict import UNKNOWN, too_much

if TYPE_CHECKING:
    from surrogate.guard.shell.walk import Shell

MAX_WORDS = 20_000
MAX_VALUE = 1024 * 1024

# Quoted characters hide as lone surrogates, which no valid text holds, until splitting is over.
_ACTIVE = " \t\n{},~"
_HIDE = str.maketrans({char: 0xD800 + ord(char) for char in _ACTIVE})
_SHOW = str.maketrans({0xD800 + ord(char): char for char in _ACTIVE})
_EMPTY = "\ud800"  # keeps "" an argument
_SHOW[ord(_EMPTY)] = ""
NEXT = "\ud801"  # parts the items of an array, even within quotes

_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+|(-?\d+)\.\.(-?\d+))\}")
_PARAMETER = re.compile(r"\$\{?(\w+|[@*#?$!-])(?:\[([^\]]*)\])?(:?[-=+?]|##?|%%?|//?|)(.*?)\}?", re.S)
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion", "arithmetic_expansion", *_SUBSTITUTIONS)


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def unescape(text: str) -> str:
    """The backslash escapes of $'...' and printf."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) > 1 and code[0] in "xu":
            return chr(int(code[1:], 16)).encode(errors="replace").decode()
        return (
            chr(int(code, 8)) if code[0] in "01234567" else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)
        )

    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|[0-7]{1,3}|[ntr\\'\"])", character, text)


def positional(args: Sequence[str]) -> dict[str, str]:
    numbered = {str(place): "".join(args[place - 1 : place]) for place in range(1, 10)}
    return numbered | dict.fromkeys("@*", NEXT.join(args))


def arguments(shell: "Shell", node: Node) -> list[str]:
    words = re.split(f"[ \t\n{NEXT}]+", _hidden(shell, node))
    return [_finish(shell, word) for whole in words if whole for word in _expand_braces(whole)]


def value(shell: "Shell", node: Node) -> str:
    """A word that is not split: an assignment's right side, or a redirect's target."""
    if node.type == "array":
        return NEXT.join(word for item in node.named_children for word in arguments(shell, item))
    return _finish(shell, _hidden(shell, node))


def _finish(shell: "Shell", word: str) -> str:
    if found := re.match(r"(\w+=)?~([\w+-]*)(?=/|$)", word):
        known = {"": shell.lookup("HOME"), "+": shell.lookup("PWD"), "-": shell.lookup("OLDPWD")}
        folder = known.get(found[2]) or os.path.join(os.path.dirname(known[""]), found[2])
        word = (found[1] or "") + folder + word[found.end() :]
    return word.translate(_SHOW)


def _expand_braces(word: str) -> list[str]:
    done: list[str] = []
    todo, size = [word], 0
    while todo:
        word = todo.pop()
        size += len(word)
        if len(done) + len(todo) > MAX_WORDS or size > MAX_VALUE:
            raise too_much(f"more than {MAX_WORDS} words once expanded")
        if found := _BRACES.search(word):
            items = [found[2], found[3]] if found[2] else found[1].split(",")  # a range's ends stand for it
            todo += [word[: found.start()] + item + word[found.end() :] for item in reversed(items)]
        else:
            done.append(word)
    return done


def _hidden(shell: "Shell", node: Node) -> str:
    kind, text = node.type, text_of(node)
    if kind == "raw_string":
        return text[1:-1].translate(_HIDE) + _EMPTY
    if kind == "ansi_c_string":
        return unescape(text[2:-1]).translate(_HIDE) + _EMPTY
    if kind == "string":
        return _string(shell, node).translate(_HIDE) + ("" if text == '"$@"' else _EMPTY)
    if kind in _EXPANSIONS:
        return re.sub("[{},~]", lambda found: found[0].translate(_HIDE), _expansion(shell, node))
    if node.child_count:
        return _joined([_hidden(shell, child) for child in node.children])
    if "$(" in text and re.search(r"(?<!\\)\$\(", text):
        raise unparsed()
    return re.sub(r"\\(.)", lambda found: found[1].translate(_HIDE), text) if "\\" in text else text


def _joined(parts: list[str]) -> str:
    if sum(map(len, parts)) > MAX_VALUE:
        raise too_much("too long once expanded")
    return "".join(parts)


def _string(shell: "Shell", node: Node) -> str:
    source, parts, at = node.text or b"", [], 1

    def literal(end: int) -> str:
        return re.sub(r'\\([$`"\\])', r"\1", source[at:end].decode())

    for child in node.named_children:
        if child.type in _EXPANSIONS:
            start = source.index(b"$", child.start_byte - node.start_byte)  # the node may take in blanks
            parts += [literal(start), _expansion(shell, child)]
            at = child.end_byte - node.start_byte
    return _joined([*parts, literal(len(source) - 1)])


def _expansion(shell: "Shell", node: Node) -> str:
    if node.type == "command_substitution":
        return shell.subshell(node).rstrip("\n")
    if node.type == "process_substitution":
        return shell.pipe_holding(shell.subshell(node))
    operands = [_hidden(shell, child).translate(_SHOW) for child in node.named_children[1:]]
    if node.named_children and (node.type != "expansion" or node.named_children[0].child_count):
        _hidden(shell, node.named_children[0])  # for the substitutions in it
    text = text_of(node).strip()
    if node.type == "arithmetic_expansion" or text.startswith("${#"):
        return "1"
    found = _PARAMETER.fullmatch(text)
    return _parameter(shell, found, operands) if found else UNKNOWN


def _parameter(shell: "Shell", found: re.Match[str], operands: list[str]) -> str:
    name, index, operator, rest = found.groups()
    held, operand = shell.lookup(name), "".join(operands)
    if index and index not in "@*":
        return "".join(held.split(NEXT)[int(index) :][:1]) if index.isdigit() else UNKNOWN
    if not operator:
        return UNKNOWN if rest else held
    if operator[-1] in "-=":
        return held if held and name in shell.variables else operand
    if operator[-1] in "?+":
        return held if operator[-1] == "?" else held and operand
    if UNKNOWN in held + operand or len(held) > 1000:
        return UNKNOWN
    if operator[0] == "/":
        old, new = [*operands, "", ""][:2]
        plain = old and not re.search(r"[*?[#%]", old) and len(new) < 1000
        return held.replace(old, new, -1 if operator == "//" else 1) if plain else UNKNOWN
    return _trim(held, operator, operand)


def _trim(held: str, operator: str, pattern: str) -> str:
    cuts = range(len(held) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        gone, kept = (held[:cut], held[cut:]) if operator[0] == "#" else (held[cut:], held[:cut])
        if fnmatchcase(gone, pattern):
            return kept
    return held
