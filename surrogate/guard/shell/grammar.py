"""Parsing with tree-sitter-bash."""

from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import pairwise

from tree_sitter import Language, Node, Parser

from surrogate.guard.shell.source import mend, unparsed


def _load() -> Language:
    """The compiled grammar alone. Its package imports `importlib.resources`, a tenth of a hook's time."""
    package = PathFinder.find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec(
        "tree_sitter_bash._binding", package.submodule_search_locations
    )
    grammar = module_from_spec(binding) if binding else __import__("tree_sitter_bash")
    return Language(grammar.language())


_BASH = _load()
_ONE_LINE = ("command", "declaration_command", "unset_command", "redirected_statement", "file_redirect")


def parse(text: str) -> Node:
    source = text.encode()
    for attempt in range(10):
        root = Parser(_BASH).parse(source).root_node
        if ends := _lost_line_ends(root):
            source = b";".join(source[start:end] for start, end in pairwise([0, *ends, len(source)]))
        elif not root.has_error:
            return root
        elif attempt == 0:
            source = mend(text).encode()
        else:
            break
    raise unparsed()


def _lost_line_ends(root: Node) -> list[int]:
    """After `a | b | c`, the grammar takes a next line that has a redirect for more arguments of `c`."""
    ends, todo = [], [root]
    while todo:
        node = todo.pop()
        todo += [child for child in node.children if child.start_point[0] != child.end_point[0]]
        if node.type in _ONE_LINE:
            ends += [
                one.end_byte for one, two in pairwise(node.children) if one.end_point[0] != two.start_point[0]
            ]
    return sorted(ends)
