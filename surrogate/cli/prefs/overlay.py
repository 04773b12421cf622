"""The subcommands of `surrogate prefs` that look after what has been learned."""

from dataclasses import asdict

import click

from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.cli.prefs.entries import named, show_difference, show_grounds
from surrogate.core.errors import BadInput, Problem
from surrogate.learning.library_editor import LibraryEditor, edit_library
from surrogate.store.home import Home
from surrogate.store.overlay import Key, OverlayStep

PARKED = "You have edited the entry since, and your edit wins. `surrogate prefs rebase` merges the two."


@click.command()
@click.argument("decision_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--everywhere", is_flag=True, help="For all projects, not only the task's.")
@pass_home
def remember(home: Home, decision_ids: tuple[str, ...], everywhere: bool) -> None:
    """Keep an answer that you gave earlier as a preference.

    \b
    Example:
      surrogate prefs remember vk3-2
    """
    from surrogate.cli.prefs.remembering import remember_answers

    remember_answers(home, decision_ids, everywhere=everywhere)


@click.command()
@json_option
@pass_home
def history(home: Home, as_json: bool) -> None:
    """Show every learned change, oldest first, with its evidence and what became of it.

    \b
    Example:
      surrogate prefs history
    """
    editor = LibraryEditor(home)
    steps, states = editor.overlay.steps, editor.states()
    if as_json:
        say_json([asdict(s) | {"at": s.at.isoformat(), "state": states.get(s.number)} for s in steps])
        return
    if not steps:
        say("Nothing has been learned yet.")
    for step in steps:
        say(_title(step, states.get(step.number)))
        show_grounds(step.reason, step.evidence)


def _title(step: OverlayStep, state: str | None) -> str:
    marks = (step.undoes and f"change {step.undoes}", step.unasked and "without asking", state)
    ending = "".join(f" · {mark}" for mark in marks if mark)
    return f"{step.number}  {step.at:%Y-%m-%d %H:%M}  {step.action} {named(step.key)}{ending}"


@click.command()
@click.argument("number", type=int, required=False)
@pass_home
def diff(home: Home, number: int | None) -> None:
    """Show how the library differs from your own files, or what one change did.

    \b
    Example:
      surrogate prefs diff
    """
    editor = LibraryEditor(home)
    states = editor.states()
    if number is not None:
        if number not in states:
            raise BadInput(Problem(f"there is no change {number}", "`surrogate prefs history` lists them"))
        step = next(step for step in editor.overlay.steps if step.number == number)
        say(_title(step, states[number]))
        show_difference(step.before, step.after)
        return
    latest = [s for s in {s.key: s for s in editor.overlay.standing()}.values() if s.own != s.after]
    if not latest:
        say("The library is just as you wrote it.")
    for step in latest:
        say(_title(step, states[step.number]))
        show_difference(step.own, step.after)
        if states[step.number] == "parked":
            say(f"  {PARKED}")


@click.command()
@click.argument("number", type=int, required=False)
@click.option("--to", type=click.IntRange(0), metavar="N", help="Undo every change after N. 0 undoes all.")
@pass_home
def rollback(home: Home, number: int | None, to: int | None) -> None:
    """Undo the last learned change, or the one with this NUMBER. It is not proposed again.

    \b
    Example:
      surrogate prefs rollback
    """
    if number is not None and to is not None:
        raise click.UsageError("Give either NUMBER or --to.")
    with edit_library(home) as editor:
        undone = editor.roll_back(number if to is None else to, since=to is not None)
    if not undone:
        say("There is no learned change to roll back.")
    for step in undone:
        say(f"Rolled back change {step.number}: {step.action} {named(step.key)}")
        show_difference(step.after, step.before)


@click.command()
@click.argument("entry_id", metavar="[ENTRY]", required=False)
@click.option("--off", is_flag=True, help="Let it change again.")
@pass_home
def freeze(home: Home, entry_id: str | None, off: bool) -> None:
    """Keep learning from changing the library, or one entry. What is learned already still counts.

    \b
    Example:
      surrogate prefs freeze
    """
    with edit_library(home) as editor:
        keys: list[Key | None] = [*editor.find(entry_id)] if entry_id else [None]
        editor.record(*(OverlayStep(action="thaw" if off else "freeze", key=key) for key in keys))
        for key in keys:
            say(f"Learning {'cannot' if editor.overlay.is_frozen(key) else 'can'} change {named(key)}.")


@click.command()
@click.argument("entry_ids", metavar="[ENTRY]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every learned change that is in force.")
@pass_home
def promote(home: Home, entry_ids: tuple[str, ...], everything: bool) -> None:
    """Write what was learned about an entry into your own file. Rollback no longer reaches it.

    \b
    Example:
      surrogate prefs promote http-client
    """
    if bool(entry_ids) == everything:
        raise click.UsageError("Name an entry, or give --all. `surrogate prefs diff` shows what is learned.")
    with edit_library(home) as editor:
        learned = [key for key, s in editor.overlay.in_force(editor.own).items() if s.own != s.after]
        found = [editor.find(name) for name in entry_ids]
        chosen = [key for keys in found for key in [key for key in keys if key in learned] or keys]
        for key in dict.fromkeys(chosen or learned):
            say(f"Promoted {named(key)} to {editor.promote(key)}.")
    if not (chosen or learned):
        say("The library is just as you wrote it.")


@click.command()
@click.argument("entry_id", metavar="ENTRY")
@pass_home
def restore(home: Home, entry_id: str) -> None:
    """Let an entry that you overturned answer again, as it stands.

    \b
    Example:
      surrogate prefs restore http-client
    """
    with edit_library(home) as editor:
        for key in editor.find(entry_id):
            restored, entry = editor.restore(key), editor.entries.get(key)
            if entry and entry.suspended:
                say(f"{named(key)} is suspended in your own file. Remove its `suspended` line there.")
            else:
                say(
                    f"{named(key)} {'answers again from the next night' if restored else 'is not suspended'}."
                )


@click.command()
@click.argument("entry_id", metavar="ENTRY")
@pass_home
def retire(home: Home, entry_id: str) -> None:
    """Take an entry out of use. Your files stay as they are, and rollback brings it back.

    \b
    Example:
      surrogate prefs retire http-client
    """
    with edit_library(home) as editor:
        keys = [key for key in editor.find(entry_id) if key in editor.entries]
        if not keys:
            fix = "if it is a project's own entry, remove it from the project's .surrogate/preferences"
            raise BadInput(Problem(f"`{entry_id}` is not in use in your library", fix))
        editor.record(*(editor.change("retire", key, None, "You retired it.") for key in keys))
    say(f"Retired {', '.join(map(named, keys))}.")


COMMANDS = (remember, history, diff, rollback, freeze, promote, restore, retire)
