"""Decision Surrogate: load a mandate, load a library, rule on a question, read a night."""

# Workers start this package for every question and tool call, so it imports nothing, not even `typing`.
TYPE_CHECKING = False

__all__ = ["load_library", "load_mandate", "read_night", "rule"]

if TYPE_CHECKING:
    from surrogate._api import load_library, load_mandate, read_night, rule
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("surrogate._api"), name)
