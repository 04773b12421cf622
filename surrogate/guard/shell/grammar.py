"""tree-sitter-bash."""

from importlib.machinery import PathFinder
from importlib.util import module_from_spec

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


def parse(source: str) -> Node:
    root = Parser(_BASH).parse(source.encode()).root_node
    if root.has_error:
        root = Parser(_BASH).parse(mend(source).encode()).root_node
    if root.has_error:
        raise unparsed()
    return root
