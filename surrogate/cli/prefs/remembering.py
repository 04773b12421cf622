"""Remembering an answer that has been logged: where the morning's commands meet learning."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import click

from surrogate.cli.common import agents_environment, say
from surrogate.cli.prefs.entries import show_entry
from surrogate.core.errors import BadInput, Problem
from surrogate.core.language.options import option_named
from surrogate.core.night.state import Decision, Night
from surrogate.core.rules.authority import why_entry_cannot_apply
from surrogate.morning.nights import Finder
from surrogate.store.home import Home


def remember_options(command: Callable[..., Any]) -> Callable[..., Any]:
    everywhere = click.option("--everywhere", is_flag=True, help="Remember it for all projects.")
    here = click.option("--remember", is_flag=True, help="Keep it as a preference for this project.")
    return here(everywhere(command))


def remember_answers(home: Home, decision_ids: Sequence[str], *, everywhere: bool) -> None:
    # Read afresh, so that what is kept is what the log holds, with secrets masked.
    finder = Finder(home)
    with agents_environment(home):
        for decision_id in decision_ids:
            asyncio.run(_remember(home, *finder.find(decision_id), everywhere))


async def _remember(home: Home, night: Night, decision: Decision, everywhere: bool) -> None:
    # An answer that is not to be remembered should not wait for these to load.
    from surrogate.agents.asking import ModelClient
    from surrogate.agents.registry import judge_for
    from surrogate.learning.asking import Adviser
    from surrogate.learning.library_editor import Frozen, LibraryEditor
    from surrogate.learning.remember import already_kept, draft, keep
    from surrogate.learning.signals import choices, signal_of, why_decision_teaches_nothing
    from surrogate.workspace.launcher import Launcher

    signal = signal_of(night, decision)
    if signal is None or signal.question is None:
        raise BadInput(
            Problem(f"you have not answered {decision.id}", "answer, confirm or overturn it first")
        )
    if why := why_decision_teaches_nothing(night, decision, signal):
        say(f"Not remembered, since it could never apply: {why}.")
        return
    question, project = signal.question, None if everywhere else signal.project
    if known := already_kept(LibraryEditor(home), signal, question, project):
        say(f"The library has this already, as {known.id}.")
        return
    async with Launcher() as launcher:
        model = judge_for(night.mandate, launcher)
        adviser = Adviser(ModelClient(model, night.mandate.limits), "remember") if model else None
        drafted = await draft(signal, question, adviser)
    try:
        entry = keep(home, signal, question, replace(drafted.entry, project=project))
    except Frozen as error:
        say(f"Not remembered: {error}. Then run: surrogate prefs remember {decision.id}")
        return
    say(f"Remembered for {'all projects' if everywhere else 'this project'}, from the next night on:")
    show_entry(entry)
    if drafted.fell_back:
        say(f"It covers only this very question, as {drafted.fell_back.rstrip('.')}.")
    offered = all(option_named(words, question.options) for words in choices(signal.answer))
    if question.options and not offered and entry.remembered and entry.remembered.only:
        say("Your words are none of the options, so it cannot apply on a night with no judge.")
    if why := why_entry_cannot_apply(night.mandate, question, signal.answer):
        say(f"It could never apply under this night's mandate: {why}.")
    say("To undo it: surrogate prefs rollback")
