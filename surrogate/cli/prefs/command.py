"""`surrogate prefs`."""

import asyncio
import sys
from dataclasses import asdict, replace
from pathlib import Path

import click

from surrogate.cli.common import WholeSummaries, json_option, pass_home, say, say_json
from surrogate.cli.prefs import learn, overlay
from surrogate.cli.prefs.entries import show_entry
from surrogate.core.errors import BadInput, Problem
from surrogate.core.naming import made_id
from surrogate.core.preferences import Confidence, Preference
from surrogate.core.text import one_line
from surrogate.learning.library_editor import LibraryEditor
from surrogate.store.accepted import DEFAULTS_FILE, Accepted
from surrogate.store.home import Home
from surrogate.store.library import add_entries, every_entry, import_library, load_library, read_library
from surrogate.store.overlay import key_of


@click.group("prefs", cls=WholeSummaries, commands=(*learn.COMMANDS, *overlay.COMMANDS))
def command() -> None:
    """See and change your preference library.

    \b
    Example:
      surrogate prefs list
    """


@command.command("list")
@json_option
@pass_home
def list_entries(home: Home, as_json: bool) -> None:
    """Show every entry, and your own red lines.

    \b
    Example:
      surrogate prefs list --json
    """
    editor = LibraryEditor(home)
    library, learned = editor.library, editor.overlay.in_force(editor.own)
    local = {key_of(e): [it for it in library.suspensions if it.key == key_of(e)] for e in library.entries}
    if as_json:
        say_json(
            [
                asdict(entry)
                | {
                    "learned": key_of(entry) in learned,
                    "suspended_in": [
                        {"project": it.project, "question": it.question} for it in local[key_of(entry)]
                    ],
                }
                for entry in library.entries
            ]
        )
        return
    if not library.entries:
        say("The library has no entries. Start it with `surrogate init`.")
    for entry in library.entries:
        show_entry(
            entry,
            key_of(entry) in learned and "learned",
            editor.overlay.is_frozen(key_of(entry)) and "frozen",
            *(
                f"suspended {'for one question ' * bool(it.question)}in {it.project}"
                for it in local[key_of(entry)]
            ),
        )
    for line in library.red_lines:
        say(f"Red line: {one_line(line)}")


@command.command("add")
@click.option("--situation", required=True, help="When the entry applies.")
@click.option("--prefer", required=True, help="What you choose then.")
@click.option("--over", multiple=True, help="What you pass over. May be repeated.")
@click.option("--unless", help="When it does not apply.")
@click.option("--why", help="Your reason.")
@click.option("--apply", help="How to apply it.")
@click.option(
    "--confidence",
    type=click.Choice(["high", "medium", "low"], case_sensitive=False),
    default="high",
    show_default=True,
    help="A low entry gives a leaning, never an answer.",
)
@click.option("--id", "given_id", help="Default: made from the situation.")
@pass_home
def add(
    home: Home,
    situation: str,
    prefer: str,
    over: tuple[str, ...],
    unless: str | None,
    why: str | None,
    apply: str | None,
    confidence: Confidence,
    given_id: str | None,
) -> None:
    """Add an entry. Your comments and order in the file stay as they are.

    \b
    Example:
      surrogate prefs add --situation "Installing JavaScript packages" --prefer pnpm --over npm
    """
    entry = Preference(
        id="",
        situation=situation,
        prefer=prefer,
        over=over,
        unless=unless or None,
        why=why or None,
        apply=apply or None,
        confidence=confidence,
    )
    known = {old.id: replace(old, id="") for old in load_library(home).entries}
    if same := next((name for name, old in known.items() if old == entry), None):
        say(f"The library has this already, as {same}.")
        return
    entry = replace(entry, id=given_id or made_id(situation, {old.id for old in every_entry(home)}, "entry"))
    say(f"Added {entry.id} to {add_entries(home, [entry])}.")


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@pass_home
def import_file(home: Home, file: Path) -> None:
    """Add the entries and red lines of a library in YAML or the team-flow skill's Markdown.

    From a CLAUDE.md or AGENTS.md, add the rules that it states plainly.

    \b
    Example:
      surrogate prefs import ~/.claude/lt-preferences/decision-preferences.md
    """
    # Slow to import, and the other subcommands need none of it.
    from surrogate.bedtime.init.first_library import import_instructions
    from surrogate.bedtime.init.instructions import is_instructions
    from surrogate.bedtime.prompter import Prompter

    if is_instructions(file):
        import_instructions(home, Prompter(attended=False), file)
        return
    offered = read_library(file)
    added, renamed = import_library(home, offered)
    say(f"Entries added: {len(added.entries)} of {len(offered.entries)}.")
    say(f"Red lines added: {len(added.red_lines)} of {len(offered.red_lines)}.")
    if len(added.entries) + len(added.red_lines) < len(offered.entries) + len(offered.red_lines):
        say("The rest were in your library already.")
    for old, new in renamed.items():
        say(f"Your library has a different entry {old}, which stays. The imported one is {new}.")


@command.command("accept")
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--base", default="HEAD", show_default=True, help="The branch or commit to read them from.")
@click.option("--yes", is_flag=True, help="Accept without asking.")
@pass_home
def accept(home: Home, project: Path, base: str, yes: bool) -> None:
    """Show a project's .surrogate files, and let them count. A file that changes must be accepted again.

    \b
    Example:
      surrogate prefs accept ~/code/shop
    """
    # Only this subcommand starts processes.
    from surrogate.tasks.project_files import offered_files

    root, files = asyncio.run(offered_files(project, base))
    accepted = Accepted(home, root)
    if accepted.defaults is not None and DEFAULTS_FILE not in files:
        accepted.forget_defaults()
        say(f"{DEFAULTS_FILE} is gone, so its defaults no longer count.")
    new = {name: text for name, text in files.items() if not accepted.covers(name, text)}
    for name, text in new.items():
        say(f"--- {name}\n{text.rstrip()}\n")
    if new and not yes:
        if not sys.stdin.isatty():
            raise BadInput(Problem("there is no terminal to ask on", "read the files above, then add --yes"))
        click.confirm("Let these count in your nights?", abort=True)
    if files:
        accepted.add(files)
    say(f"Accepted: {', '.join(new)}." if new else f"Nothing in {root} is waiting to be accepted.")
