"""Masking secrets before text reaches the log, a model or a notification."""

import re
from collections.abc import Iterable

MASK = "[secret]"
SHORTEST = 6

_SECRET_NAME = re.compile(
    r"(?i)key(?!board|cloak|ring|word)|token(?!i[sz])|secret|passw|pwd|credential|dsn|webhook"
    r"|passphrase|requirepass|(?<![a-z])(?:pass|pw|auth)\W*$"
)
# Every name above has one of these.
_STEMS = re.compile("key|token|secret|pass|pw|credential|dsn|webhook|auth")
# Such a variable says where a secret is, or what it is called.
_ABOUT_A_SECRET = re.compile(r"(?i)[_.-](?:file|path|dir|name|prefix|header)\W*$")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s/:@]{0,100}:([^\s/?]{1,200})@")
# What may be shown without the rest of its value: a shell variable's default, or the token in an address.
_DEFAULT = re.compile(r"\$\{\w{1,80}:?[-=]([^}]{1,2000})\}")
_TOKEN_IN_ADDRESS = re.compile(r"(?<=[/=])(?=[\w-]{0,200}\d)[\w-]{16,200}+(?![.:])", re.ASCII)
_CUT = "…"

_SHAPES = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----(?:
        (?s:(?!-----BEGIN).){0,16000}?-----END[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      | (?:[^A-Za-z0-9]{0,40}[A-Za-z0-9+/=]{16,}+)+  # cut short
    )
  | (?<![A-Za-z0-9_-])(?:
        sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{16,}
      | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[0-9A-Z]{16} | AIza[\w-]{30,}
      | npm_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{20,} | hf_[A-Za-z0-9]{30,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}
    )
    """,
    re.VERBOSE | re.ASCII,
)
# What comes before a secret is kept, so that the reader knows what was there.
_LABELLED = re.compile(
    r"""
    (?P<url>://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)
  | (?P<header>\b(?:Bearer|Authorization:\ Basic)\ )(?=[\w.~+/=-]{0,60}[0-9=])[\w.~+/=-]{12,}
  | (?P<name>(?i:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)["']?\ ?[=:]\ ?["']?)
        (?=[\w+/=@!#%^&*-]{0,60}[0-9])[\w+/=@!#%^&*-]{8,}+
        (?![(\[]|\.\w+\()  # code, such as `token = oauth2_client.get()`
    """,
    re.VERBOSE | re.ASCII,
)


def may_name_a_secret(line: str) -> bool:
    """A quick look, which spares most lines a search for names and values."""
    return bool(_STEMS.search(line.lower()))


def secrets_in(variables: Iterable[tuple[str, str]]) -> set[str]:
    """The values worth masking among variables: those with a telling name, and passwords in addresses."""
    found = set[str]()
    for name, value in variables:
        if _SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name):
            found.update((value, value.replace("\\/", "/"), *_DEFAULT.findall(value)))
            found.update(_TOKEN_IN_ADDRESS.findall(value) if "://" in value else ())
        found.update(_PASSWORD_IN_ADDRESS.findall(value))
    return set(filter(_worth_masking, found))


def _worth_masking(value: str) -> bool:
    """Masking a path, or a password such as `postgres`, would garble honest questions and protect little."""
    plain_word = len(value) < 16 and (value.isalpha() or value.isdigit())
    return len(value) >= SHORTEST and not plain_word and not value.startswith(("/", "~/", "./"))


def mask(text: str, known: Iterable[str] = ()) -> str:
    secrets = sorted(known, key=len, reverse=True)
    for secret in secrets:
        text = text.replace(secret, MASK)
    if secrets and _CUT in text:
        text = _mask_at_cuts(text, secrets)
    text = _SHAPES.sub(MASK, text)
    return _LABELLED.sub(lambda found: (found["url"] or found["header"] or found["name"]) + MASK, text)


def _mask_at_cuts(text: str, secrets: list[str]) -> str:
    """Long text is shortened in many places, and the cut may have fallen inside a secret."""
    parts = text.split(_CUT)
    for number, part in enumerate(parts):
        if len(part) < SHORTEST:
            continue
        if number and (size := max(_overlap(secret, part) for secret in secrets)):
            part = MASK + part[size:]
        if number < len(parts) - 1 and (size := max(_overlap(part, secret) for secret in secrets)):
            part = part[:-size] + MASK
        parts[number] = part
    return _CUT.join(parts)


def _overlap(first: str, second: str) -> int:
    """How many characters end `first` and also begin `second`, if they are enough to be worth masking."""
    at = first.find(second[:SHORTEST], max(0, len(first) - len(second)))
    while at >= 0 and not second.startswith(first[at:]):
        at = first.find(second[:SHORTEST], at + 1)
    return len(first) - at if at >= 0 else 0
