"""Writing values as tidy YAML, and changing a piece of the user's YAML without losing its comments."""

import io
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

# A list of words goes on one line if it is no longer than this.
WIDTH = 80
_KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"}
# The reader splits a list's bare item at these.
_SEPARATORS = (*",;[]{}:?，；、", "* ", "/ ")


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_switch(self, value: bool) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", "on" if value else "off")


_Representer.add_representer(bool, _Representer.represent_switch)


class _Emitter(RoundTripEmitter):
    def write_double_quoted(self, text: str, split: bool = True) -> None:
        # Written as it is, a no-break space would be read back as a plain one.
        self.allow_unicode = all(letter.isascii() or letter.isprintable() for letter in text)
        super().write_double_quoted(text, split)
        self.allow_unicode = True


def round_trip(*, dashes: int = 2) -> YAML:
    """Loads and dumps with comments, quotes and order kept. A key's list is indented by `dashes`."""
    yaml = YAML()
    yaml.Representer, yaml.Emitter = _Representer, _Emitter
    yaml.preserve_quotes, yaml.width = True, 1 << 30
    yaml.indent(mapping=2, sequence=dashes + 2, offset=dashes)
    return yaml


def dumped(yaml: YAML, data: object) -> str:
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()


def yaml_text(value: object) -> str:
    """A mapping, list or dataclass in block style. Dataclasses leave out their defaults."""
    data = styled(value)
    return dumped(round_trip(), data) if data else ""


def without_defaults(record: Any) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults."""
    return {
        field.name: value
        for field in fields(record)
        if (value := getattr(record, field.name))
        != (field.default if field.default_factory is MISSING else field.default_factory())
    }


def styled(value: object) -> object:
    """The value as ruamel.yaml's own types, which say what to quote and what to keep on one line."""
    value = without_defaults(value) if is_dataclass(value) else value
    if isinstance(value, Mapping):
        return {key if key.isidentifier() else styled(key): _field(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return CommentedSeq(map(_item, value))
    if isinstance(value, str) and not _is_bare(value):
        return DoubleQuotedScalarString(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _field(value: object) -> object:
    data = styled(value)
    words = isinstance(data, CommentedSeq) and all(isinstance(item, str) for item in data)
    if isinstance(data, CommentedSeq) and words and len(", ".join(data)) <= WIDTH:
        data.fa.set_flow_style()
    return data


def _item(value: object) -> object:
    several = isinstance(value, str) and any(mark in value for mark in _SEPARATORS)
    return DoubleQuotedScalarString(str(value)) if several else styled(value)


def _is_bare(text: str) -> bool:
    """Whether no YAML reader, of any version, could take the text for anything else."""
    begins_plainly = text.removeprefix(".")[:1].isalpha() or text.startswith(("/", "_"))
    breaks = any(mark in f"{text} " for mark in (": ", " #", "  "))
    return begins_plainly and not breaks and text.isprintable() and text.lower() not in _KEYWORDS
