"""Decision Surrogate: load a mandate, load a library, rule on a question, read a night."""

# Workers start this package for every question and tool call, so it imports nothing, not even `typing`.
TYPE_CHECKING = False

__all__ = ["Ruler", "load_library", "load_mandate", "read_night"]

_MODULES = {
    "load_mandate": "surrogate.store.mandate_file",
    "load_library": "surrogate.store.library",
    "Ruler": "surrogate.ruling.ruler",
    "read_night": "surrogate.store.log",
}

if TYPE_CHECKING:
    from surrogate.ruling.ruler import Ruler
    from surrogate.store.library import load_library
    from surrogate.store.log import read_night
    from surrogate.store.mandate_file import load_mandate
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(_MODULES[name]), name)
