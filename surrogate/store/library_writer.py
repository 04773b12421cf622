"""Adding to a library file by inserting lines, so that every line of the user's stays as it is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from textwrap import indent

from surrogate.core.errors import BadInput
from surrogate.core.preferences import Library
from surrogate.store.document import Problems, as_text
from surrogate.store.home import write_whole
from surrogate.store.library_reader import parse_library
from surrogate.store.yaml_reader import parse_yaml
from surrogate.store.yaml_writer import yaml_text


def append(folder: Path, new: Library) -> Path:
    """Write to `library.yaml`. If that is full, or laid out so that lines cannot be added, to the next."""
    fresh = _extended("", new)
    # Mistakes in the new entries are raised here, before any file is touched.
    added = _read(fresh)
    for number in count(1):
        path = folder / ("library.yaml" if number == 1 else f"library-{number}.yaml")
        if not fresh:
            break
        if not path.exists():
            write_whole(path, fresh)
            break
        with suppress(BadInput):
            old = path.read_bytes().decode()
            before, text = _read(old), _extended(old, new)
            if _read(text) == Library(
                entries=before.entries + added.entries, red_lines=before.red_lines + added.red_lines
            ):
                write_whole(path, text)
                break
    return path


def _read(text: str) -> Library:
    return parse_library({"the new entries": as_text(text.encode(), "the new entries")})


def _extended(text: str, new: Library) -> str:
    return _insert(_insert(text, "preferences", new.entries), "red_lines", new.red_lines)


def _insert(text: str, key: str, items: Sequence[object]) -> str:
    if not items:
        return text
    root = parse_yaml(as_text(text.encode(), ""), "", Problems())
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r".*\n", text if text.endswith("\n") or not text else text + newline)
    margin, end = "  ", len(lines)
    if (node := root.get(key)) and isinstance(root.value, dict):
        start = node.line or 1
        later = [other.line - 1 for other in root.value.values() if other.line and other.line > start]
        end = min(later, default=end)
        while end > start and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
            end -= 1
        if not node.items:
            lines[start - 1] = re.sub(r": *(\[ *\]|~|null)", ":", lines[start - 1], count=1)
        dashes = (found[1] for line in lines[start:end] if (found := re.match(r"( *)-\s", line)))
        margin = next(dashes, margin)
    else:
        lines.append(f"{key}:{newline}")
        end += 1
    lines.insert(end, indent(yaml_text(items), margin).replace("\n", newline))
    return "".join(lines)
