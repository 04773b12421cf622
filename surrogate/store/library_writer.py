"""Changing a library file. Only the entry concerned is written anew, so every other line stays as it is."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from textwrap import dedent, indent

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.preferences import Library, Preference
from surrogate.store.document import Node, Problems, as_text, read_text
from surrogate.store.home import write_whole
from surrogate.store.library_reader import parse_library
from surrogate.store.yaml_reader import parse_yaml
from surrogate.store.yaml_writer import dumped, round_trip, styled, without_defaults, yaml_text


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
        with suppress(BadInput, YAMLError):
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
    with suppress(BadInput, YAMLError):
        text = _rewritten(path.read_bytes().decode(), node, old, new)
        if parse_library(texts | {str(path): as_text(text.encode(), "")}).entries == wanted:
            write_whole(path, text)
            return path
    fix = "edit it by hand; `surrogate prefs diff` shows the change"
    raise BadInput(
        Problem(f"{old.id} is laid out so that it cannot be changed safely", fix, str(path), node.line)
    )


def _rewritten(text: str, node: Node, old: Preference, new: Preference | None) -> str:
    lines, start = _lines(text), (node.line or 1) - 1
    column = len(lines[start]) - len(lines[start].lstrip(" -"))
    end = _end_of_block(lines, start, column)
    if new is None:
        return "".join(lines[:start] + lines[end:])
    was, now = without_defaults(old), without_defaults(new)
    body = dedent("".join([" " * column + lines[start][column:], *lines[start + 1 : end]]).replace("\r", ""))
    yaml = round_trip(dashes=0 if "\n- " in body else 2)
    entry = yaml.load(_with_patterns_quoted(body))
    # An id that was made from the situation must outlast a change to it.
    changed = {key: now[key] for key in now if now[key] != was.get(key) or (key == "id" and key not in entry)}
    for key in was.keys() - now.keys():
        entry.pop(key, None)
    entry.update(styled(changed))
    fresh = lines[start][:column] + indent(dumped(yaml, entry), " " * column)[column:]
    return "".join([*lines[:start], fresh.replace("\n", _newline(text)), *lines[end:]])


def _with_patterns_quoted(text: str) -> str:
    """Our reader takes a bare `*.py` for text, where YAML sees an alias."""
    for event in reversed(list(YAML().parse(text))):
        if isinstance(event, events.AliasEvent) and set(event.anchor) & set("./*"):
            text = f"{text[: event.start_mark.index]}'*{event.anchor}'{text[event.end_mark.index :]}"
    return text


def _end_of_block(lines: Sequence[str], start: int, column: int) -> int:
    """The line after the last one that is indented to the column. Comments that follow are not its own."""
    end = start + 1
    for number in range(start + 1, len(lines)):
        if (content := lines[number].strip()) and not content.startswith("#"):
            if lines[number][:column].strip():
                break
            end = number + 1
    return end


def _read(text: str) -> Library:
    return parse_library({"the new entries": as_text(text.encode(), "the new entries")})


def _extended(text: str, new: Library) -> str:
    return _insert(_insert(text, "preferences", new.entries), "red_lines", new.red_lines)


def _insert(text: str, key: str, items: Sequence[object]) -> str:
    """Add the items to the list under a top-level key."""
    if not items:
        return text
    root = parse_yaml(as_text(text.encode(), ""), "", Problems())
    lines, newline = _lines(text), _newline(text)
    margin, end = 2, len(lines) + 1
    if (node := root.get(key)) and isinstance(root.value, dict):
        start = node.line or 1
        later = [other.line - 1 for other in root.value.values() if other.line and other.line > start]
        end = min(later, default=len(lines))
        while end > start and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
            end -= 1
        if node.items:
            margin = max(0, lines[(node.items[0].line or 1) - 1].find("-"))
        else:
            lines[start - 1] = _without_value(lines[start - 1])
    else:
        lines.append(f"{key}:{newline}")
    lines.insert(end, indent(dedent(yaml_text(items)), " " * margin).replace("\n", newline))
    return "".join(lines)


def _without_value(line: str) -> str:
    """`key: []  # remark` as `key:  # remark`."""
    key, _, rest = line.partition(":")
    value = rest.partition("#")[0].rstrip()
    return f"{key}:{rest.removeprefix(value)}"


def _lines(text: str) -> list[str]:
    whole = text if text.endswith("\n") or not text else text + _newline(text)
    return [f"{line}\n" for line in whole.split("\n")[:-1]]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
