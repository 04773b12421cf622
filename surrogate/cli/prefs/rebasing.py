"""A run of `surrogate prefs rebase`: showing both sides of each collision, and asking."""

import asyncio

import click

from surrogate.agents.registry import judge_for
from surrogate.cli.common import say
from surrogate.cli.prefs.entries import named, show_difference
from surrogate.core.errors import SurrogateError
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Preference
from surrogate.core.text import one_line
from surrogate.core.work import Cost
from surrogate.learning.gate import Gate
from surrogate.learning.library_editor import LibraryEditor
from surrogate.learning.notebook import State
from surrogate.learning.rebase import RETIRED, Rebase, apply_rebase, may_go_unasked, pending
from surrogate.morning import terminal
from surrogate.ruling.cases import past_answers
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

_CHOOSE = (
    "Your words count. To choose, run `surrogate prefs rebase` on a terminal, or add --keep mine|learned."
)


def rebase(home: Home, mandate: Mandate, entry_ids: tuple[str, ...], keep: str | None) -> None:
    editor = LibraryEditor(home)
    wanted = [key for name in entry_ids for key in editor.find(name)]
    due = [each for each in pending(editor) if each.key in wanted or not wanted]
    if not due:
        say("No learned change is parked under an edit of yours.")
    states = []
    for each in due:
        if editor.overlay.is_frozen(each.key):
            say(f"{named(each.key)} is frozen, so its change stays parked.")
            continue
        _show(each)
        taken = _chosen(each, keep)
        if taken is not None or (each.is_parked and each.merged() != each.mine):
            states.append(_apply(home, mandate, each, taken))
        if taken is None:
            say(f"  {_CHOOSE}")
    if "new" in states:
        raise SurrogateError("the judge failed, so not all was rebased. Run it again to go on.")


def rebase_unasked(home: Home, mandate: Mandate) -> None:
    """For `prefs learn`: what does not collide was approved once already."""
    editor = LibraryEditor(home)
    for each in pending(editor):
        if editor.overlay.is_frozen(each.key):
            continue
        if may_go_unasked(each, editor):
            _show(each)
            _apply(home, mandate, each, None)
        if each.collisions:
            say(f"Your edit of {named(each.key)} collides with a learned change: surrogate prefs rebase")


def _show(rebase: Rebase) -> None:
    say(f"\nRebasing change {rebase.step.number}: {named(rebase.key)}")
    show_difference(rebase.mine, rebase.merged())
    for name in rebase.collisions:
        if name == RETIRED:
            say("  You have edited the entry, and the learned change retired it.")
        else:
            say(f"  Both changed `{name}`:")
            say(f"    yours    {_words(rebase.mine, name)}\n    learned  {_words(rebase.learned, name)}")


def _words(entry: Preference | None, name: str) -> str:
    value = getattr(entry, name)
    return one_line("; ".join(value) if isinstance(value, tuple) else value or "") or "(nothing)"


def _chosen(rebase: Rebase, keep: str | None) -> list[str] | None:
    """The collisions in which what was learned wins. None if the user has not said."""
    if keep or not rebase.collisions:
        return rebase.collisions if keep == "learned" else []
    if not terminal.is_attended():
        return None
    replies = {
        name: click.prompt(
            f"{'The entry' if name == RETIRED else f'`{name}`'}: m: keep mine, l: as learned, s: skip",
            type=click.Choice("mls", False),
            default="s",
        )
        for name in rebase.collisions
    }
    return None if "s" in replies.values() else [name for name, reply in replies.items() if reply == "l"]


def _apply(home: Home, mandate: Mandate, rebase: Rebase, taken: list[str] | None) -> State:
    async def gated() -> tuple[State, str]:
        async with Launcher() as launcher:
            gate = Gate(mandate, judge_for(mandate, launcher), past_answers(home), Cost())
            return await apply_rebase(home, gate, rebase, taken)

    state, remark = asyncio.run(gated())
    say(f"  {'Rebased' if state == 'applied' else 'Not rebased'}. {remark}")
    return state
