"""Changing a library file line by line, so that every other line of the user's stays as it is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from textwrap import indent

from surrogate.core.errors import BadInput, Problem
from surrogate.core.preferences import Library, Preference
from surrogate.store.document import Node, Problems, as_text, read_text
from surrogate.store.home import write_whole
from surrogate.store.library_reader import parse_library
from surrogate.store.yaml_reader import parse_yaml
from surrogate.store.yaml_writer import without_defaults, yaml_text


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


def rewrite(files: Sequence[Path], old: Preference, new: Preference | None) -> Path:
    """Change the keys in which an entry differs, or remove it. Gives the file that it is in."""
    texts = {str(path): read_text(path) for path in files}
    entries = parse_library(texts).entries
    lists = ((path, parse_yaml(texts[str(path)], "", Problems()).get("preferences")) for path in files)
    nodes = [(path, node) for path, listed in lists if listed for node in listed.items]
    path, node = nodes[entries.index(old)]
    wanted = tuple(filter(None, (new if entry == old else entry for entry in entries)))
    with suppress(BadInput):
        text = _rewritten(path.read_bytes().decode(), node, old, new)
        if parse_library(texts | {str(path): as_text(text.encode(), "")}).entries == wanted:
            write_whole(path, text)
            return path
    fix = "edit it by hand; `surrogate prefs diff` shows the change"
    raise BadInput(
        Problem(f"{old.id} is laid out so that it cannot be changed safely", fix, str(path), node.line)
    )


def _rewritten(text: str, node: Node, old: Preference, new: Preference | None) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r".*\n", text if text.endswith("\n") else text + newline)
    start = (node.line or 1) - 1
    column = len(lines[start]) - len(lines[start].lstrip(" -"))
    end = _end_of(lines, start, column - 1)
    if new is None:
        return "".join(lines[:start] + lines[end:])
    was, now = without_defaults(old), without_defaults(new)
    # An id that was made from the situation must outlast a change to it.
    changed = {key for key in was | now if was.get(key) != now.get(key)} | (
        set() if node.get("id") else {"id"}
    )
    body = [" " * column + lines[start][column:], *lines[start + 1 : end]]
    if body[0].lstrip().startswith("{"):
        body, changed = [], set(now)
    for key in (key for key in was | now if key in changed):
        at = next((n for n, line in enumerate(body) if re.match(rf" {{{column}}}{key} *:", line)), len(body))
        fresh = indent(yaml_text({key: now[key]}), " " * column) if key in now else ""
        body[at : _end_of(body, at, column)] = fresh.replace("\n", newline).splitlines(keepends=True)
    return "".join([*lines[:start], lines[start][:column] + body[0][column:], *body[1:], *lines[end:]])


def _end_of(lines: Sequence[str], start: int, margin: int) -> int:
    """Where the value that begins on a line ends: at the last line that is indented past the margin."""
    end = start + 1
    for number in range(start + 1, len(lines)):
        if (content := lines[number].strip()) and not content.startswith("#"):
            # A key's list may have its dashes in line with the key.
            if lines[number][: margin + 1].strip() and not lines[number].startswith(" " * margin + "- "):
                break
            end = number + 1
    return end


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
