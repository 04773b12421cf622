"""Ids made from the user's words, and the known word nearest to a mistyped one."""

import re
import unicodedata
from collections.abc import Collection, Container
from difflib import get_close_matches
from hashlib import sha256

from surrogate.core.text import folded

LONGEST_MADE_ID = 40
TASK_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")


def made_id(words: str, taken: Container[str] = (), kind: str = "task") -> str:
    """A stable id of a-z, 0-9 and -. Words in another script leave a short digest, to tell them apart."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", folded(words)) if not unicodedata.combining(c))
    slug = "-".join(re.findall(r"[a-z0-9]+", letters.replace("'", "").replace("’", "")))
    if len(slug) > LONGEST_MADE_ID:
        slug = slug[: LONGEST_MADE_ID + 1].rsplit("-", 1)[0]
    if not slug or any(c.isalpha() and not c.isascii() for c in letters):
        slug = f"{slug or kind}-{sha256(letters.encode(errors='replace')).hexdigest()[:6]}"
    return unused_id(slug, taken)


def unused_id(wanted: str, taken: Container[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def suggestion(word: str, known: Collection[str]) -> str:
    """The fix for a word that is not among the known ones."""
    spellings = {folded(name): name for name in known}
    if near := get_close_matches(folded(word[:80]), spellings, 1):
        return f"did you mean `{spellings[near[0]]}`?"
    return f"use one of {', '.join(list(known)[:30])}" if known else "remove it"
