"""Decision Surrogate as a library: load a mandate, load a library, rule on a question, read a night.

A bad argument or file raises `BadInput`. Each function can be called inside a running event loop.
"""

# Workers start this package for every question and tool call, so it imports nothing, not even `typing`.
TYPE_CHECKING = False

__all__ = [
    "BadInput",
    "Decision",
    "Library",
    "Mandate",
    "Night",
    "Preference",
    "Question",
    "Ruling",
    "SurrogateError",
    "Task",
    "TaskSpec",
    "load_library",
    "load_mandate",
    "read_night",
    "rule",
]

if TYPE_CHECKING:
    from surrogate._api import (
        BadInput,
        Decision,
        Library,
        Mandate,
        Night,
        Preference,
        Question,
        Ruling,
        SurrogateError,
        Task,
        TaskSpec,
        load_library,
        load_mandate,
        read_night,
        rule,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("surrogate._api"), name)
