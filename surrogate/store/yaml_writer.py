"""Values as the tidy YAML that a person would write."""

import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

# Bare only where no YAML reader could take the text for anything else.
_BARE = re.compile(r"(?:[^\W\d]|/|\.[^\W\d])(?:[^\s:#]|:(?=\S)|(?<=\S)#| (?=[^\s#]))*")
_KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"}
WIDTH = 80


def without_defaults(record: Any) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults."""
    return {
        field.name: value
        for field in fields(record)
        if (value := getattr(record, field.name))
        != (field.default if field.default_factory is MISSING else field.default_factory())
    }


def yaml_text(value: object) -> str:
    """A mapping, list or dataclass in block style. Dataclasses leave out their defaults."""
    return "".join(f"{line}\n" for line in _block(value))


def _block(value: object) -> list[str]:
    value = without_defaults(value) if is_dataclass(value) else value
    lines = []
    if isinstance(value, Mapping):
        for key, inner in value.items():
            name = key if key.isidentifier() else _scalar(key)
            if (short := _inline(inner)) is None:
                lines += [f"{name}:", *(f"  {line}" for line in _block(inner))]
            else:
                lines.append(f"{name}: {short}")
    elif isinstance(value, list | tuple):
        for item in value:
            first, *rest = [_item(item)] if isinstance(item, str) else _block(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines


def _inline(value: object) -> str | None:
    if is_dataclass(value) or isinstance(value, Mapping):
        return None if (without_defaults(value) if is_dataclass(value) else value) else "{}"
    if not isinstance(value, list | tuple):
        return _scalar(value)
    if not all(isinstance(item, str) for item in value):
        return None
    text = ", ".join(map(_item, value))
    return f"[{text}]" if len(text) <= WIDTH else None


def _item(text: str) -> str:
    """Quoted if it could pass for several."""
    return _quoted(text) if re.search(r"[,;\[\]{}:?，；、]|[*/] ", text) else _scalar(text)


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, str):
        return json.dumps(value)
    bare = value.isprintable() and value.lower() not in _KEYWORDS and _BARE.fullmatch(value)
    return value if bare else _quoted(value)


def _quoted(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped)
