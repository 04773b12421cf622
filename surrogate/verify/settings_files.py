"""Reading a tool's settings, whatever their format, as pairs of a key and one word of its value."""

import configparser
import json
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

Settings = set[tuple[str, str]]

# These hold the settings of several tools, each in the sections that bear its name.
SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
_INI = (".ini", ".cfg", ".coveragerc", ".flake8", "pylintrc")
_LISTS = (".eslintignore", ".rspec", ".opts")
_BROKEN = (ValueError, RecursionError, configparser.Error, YAMLError)
# YAML's aliases can make a small file endless.
_MOST_VALUES = 50_000


def settings_of(tool: str, file: str, text: str) -> Settings:
    """A file that does not parse gives none, as if it had been emptied."""
    try:
        document = _parsed(file, text)
    except _BROKEN:
        return set()
    if file in SHARED_FILES:
        document = _sections(tool, file, document)
    return set(_pairs(file, document))


def _parsed(file: str, text: str) -> Any:
    if file.endswith(".toml"):
        return tomllib.loads(text)
    if file.endswith(_INI):
        parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
        parser.read_string(text)
        return {name: dict(parser[name]) for name in parser}
    if file.endswith(_LISTS):
        return [line for line in text.splitlines() if not line.startswith("#")]
    if file == "package.json":
        return json.loads(text)
    if file.endswith((".yml", ".yaml")) or (file.endswith("rc") and not text.lstrip().startswith(("{", "/"))):
        return YAML(typ="safe", pure=True).load(text)
    return list(_properties(file, text))


def _properties(file: str, text: str) -> Iterator[dict[str, str]]:
    """JavaScript, and JSON with comments. Code has no value until it is run, so its words stand for one."""
    tokens = get_lexer_by_name("javascript").get_tokens(text)
    words = [value.strip("\"'`") for kind, value in tokens if kind not in Comment and value.strip()]
    key = file
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if following in (":", "="):
            key = word
        elif word not in (":", "=", ";"):
            yield {key: word}


def _sections(tool: str, file: str, document: Any) -> list[Any]:
    if file == "pyproject.toml":
        document = document.get("tool")
    if not isinstance(document, Mapping):
        return []
    if file == "package.json":
        return [document.get(tool), document.get(f"{tool}Config")]
    return [part for name, part in document.items() if name.removeprefix("tool:").startswith(tool)]


def _pairs(file: str, document: Any) -> Iterator[tuple[str, str]]:
    waiting = [(file, document)]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        key, value = waiting.pop()
        if isinstance(value, Mapping):
            waiting += [(str(name), inner) for name, inner in value.items()]
        elif isinstance(value, list):
            waiting += [(key, inner) for inner in value]
        elif value is not None:
            words = str(value).translate(dict.fromkeys(map(ord, "\"',[]{}()=:"), " ")).split()
            yield from ((key, word) for word in words)
