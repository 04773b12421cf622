"""Keeping other people's text harmless and short."""

import re
import unicodedata

# Control characters but tab and newline, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def head(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else "…" + text[1 - limit :]


def ends(text: str, limit: int) -> str:
    """Cut from the middle: a failure begins with what ran, and ends with why it failed."""
    return text if len(text) <= limit else text[: limit // 2] + tail(text, limit - limit // 2)


def folded(text: str) -> str:
    """The form in which two spellings that differ only in case, width or spacing are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(text: str) -> str:
    """Folded, with nothing but its letters and digits."""
    return "".join(filter(str.isalnum, folded(text)))


def mentions(text: str, *words: str) -> bool:
    return any(word in text for word in words)
