"""The command line.

`main` finds each command as a module in `commands/`, loads only the one that was asked for, and turns errors
into messages. A command parses its options, calls one of the packages below, and prints the result. This file
imports nothing, so that a worker's calls start fast.
"""

__all__ = ["main"]
