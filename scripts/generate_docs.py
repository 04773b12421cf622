"""Fill in the parts of docs/ that come from the code. With --check, exit 1 if any is stale."""

import inspect
import re
import sys
from pathlib import Path
from typing import get_args

import click

from surrogate.cli.main import cli
from surrogate.core.night.events import Event
from surrogate.core.night.moves import MOVES

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def states() -> str:
    rows = (f"| `{old}` | `{new}` | {why} |\n" for old, moves in MOVES.items() for new, why in moves.items())
    return "| from | to | when |\n|---|---|---|\n" + "".join(rows)


def events() -> str:
    def row(event: type) -> str:
        name = event.__dataclass_fields__["type"].default
        return f"| `{name}` | {' '.join((inspect.getdoc(event) or '').split())} |\n"

    return "| `type` | meaning |\n|---|---|\n" + "".join(map(row, get_args(Event)))


def commands(
    command: click.Command = cli, parent: click.Context | None = None, name: str = "surrogate"
) -> str:
    context = click.Context(command, parent, name, terminal_width=100, max_content_width=100)
    text = f"\n## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            text += commands(command.get_command(context, child), context, child)
    return text


def main() -> None:
    parts = {part.__name__: part for part in (states, events, commands)}
    for page in DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        new = MARKED.sub(lambda found: found[1] + parts[found[2]]() + found[3], old)
        if new != old and "--check" in sys.argv:
            sys.exit(f"docs/{page.name} is stale. Run: python scripts/generate_docs.py")
        if new != old:
            page.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    main()
