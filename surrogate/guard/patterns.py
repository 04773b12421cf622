"""The notation of the rule tables.

A table maps program names to patterns, which commas or line ends separate. A pattern is a row of tokens:

    publish      the next word that is no option; `a|b` offers a choice and `*` is a wildcard
    ...          any number of words (alone: every use of the program)
    $            no more words
    --push|-p    one of these options is present, anywhere; `--mode=x*` tests its value
    -*g          `-g` is present, alone or in a cluster such as `-Dg`
    !--local     none of these options is present

A word right after an option may be that option's value, so it may be skipped; so may `+nightly`.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from surrogate.guard.verdict import UNKNOWN

_CLUSTER = re.compile(r"-[A-Za-z]{1,4}")  # a longer one is more likely an option with its value


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Table:
    def __init__(self, rows: Mapping[str, str]) -> None:
        self._rows: dict[str, str] = {}
        for programs, patterns in rows.items():
            for program in programs.split():
                self._rows[program] = f"{self._rows.get(program, '')},{patterns}"

    def __contains__(self, program: str) -> bool:
        return program in self._rows

    def matches(self, program: str, args: Sequence[str]) -> bool:
        return program in self._rows and matches(self._rows[program], args)


def matches(patterns: str, args: Sequence[str]) -> bool:
    words = [
        (arg.lower().removeprefix("+"), _may_take_value(before) or arg.startswith("+"))
        for before, arg in zip(["", *args], args, strict=False)
        if not arg.startswith("-")
    ]
    rows = (row.split() for row in re.split(r"[,\n]", patterns))
    return any(row and _row_matches(row, args, words) for row in rows)


def _may_take_value(arg: str) -> bool:
    return arg.startswith("-") and "=" not in arg and arg != "--"


def has_option(args: Sequence[str], *options: str) -> bool:
    """Whether one of the options is given, as `--name`, `--name=value` or `--name value`."""
    for option in options:
        name, _, wanted = option.partition("=")
        for index, arg in enumerate(args):
            if name.startswith("-*") and name[2] in arg and _CLUSTER.fullmatch(arg):
                return True
            if arg == name or arg.startswith(name + "="):
                value = arg[len(name) + 1 :] or "".join(args[index + 1 : index + 2])
                if fnmatchcase(value.lower(), wanted) if wanted else arg != f"{name}=false":
                    return True
    return False


def _row_matches(row: list[str], args: Sequence[str], words: list[tuple[str, bool]]) -> bool:
    if words[:1] == [(UNKNOWN, False)] and row[0][0].isalpha():
        return True  # a verb from a variable may be this one
    places = {0}  # where in `words` the next token may start
    for token in row:
        if token.startswith(("-", "!")):
            if has_option(args, *token.lstrip("!").split("|")) == token.startswith("!"):
                return False
            continue
        for place in range(min(places), len(words)):
            if place in places and (token == "..." or words[place][1]):
                places.add(place + 1)
        if token == "$":
            places &= {len(words)}
        elif token != "...":
            places = {at + 1 for at in places if at < len(words) and _fits(words[at][0], token)}
        if not places:
            return False
    return True


def _fits(word: str, token: str) -> bool:
    choices = token.split("|")
    return word in choices or ("*" in token and any(fnmatchcase(word, choice) for choice in choices))
