"""Starting a preference library, for `surrogate init`.

`first_library` offers three sources: an `interview`, the `instructions` that the user has written for their
agents (which `distil` has a model turn into entries), and the `starters`. Only what the user accepts is
saved.
"""

__all__ = ["first_library", "skill"]
