"""A run of `surrogate prefs learn`: gathering signals, asking leave to send history, and the user's yes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import click

from surrogate.agents.registry import billing, judge_agent, judge_for, login_problem
from surrogate.bedtime.doctor.logins import only_keys
from surrogate.bedtime.init.first_library import logged_in_judge
from surrogate.bedtime.prompter import Prompter, launched
from surrogate.bedtime.record import read_record
from surrogate.cli.common import say
from surrogate.cli.prefs.entries import named, show_proposal
from surrogate.cli.prefs.rebasing import rebase_unasked
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.mandate import Mandate, argv_of
from surrogate.learning import proposals
from surrogate.learning.asking import as_json, shown_signal
from surrogate.learning.gate import MOST_JUDGED
from surrogate.learning.library_editor import Frozen, LibraryEditor, edit_library
from surrogate.learning.notebook import LearningNotebook, open_notebook
from surrogate.learning.patterns import contradictions
from surrogate.learning.pipeline import MOST_CHECKED, Learner, Lesson, batches
from surrogate.learning.signals import Signal, night_signals
from surrogate.learning.transcripts import (
    MOST_A_RUN,
    History,
    count_conversations,
    places,
    read_history,
)
from surrogate.morning import terminal
from surrogate.store.home import Home
from surrogate.store.log import readable_nights
from surrogate.workspace.launcher import Launcher

# For the estimate alone. The judge's own price is not known before it has answered.
USD_PER_MILLION_TOKENS = 5
BYTES_PER_TOKEN = 3.5
INSTRUCTION_TOKENS = 1500
_BILLED = {"subscription": "It counts against your subscription.", "metered": "It is billed by use."}


class NotSent(click.Abort):
    """The user said no to sending their history."""


def offer_history(home: Home, prompter: Prompter, *, use_model: bool, asked_for: bool) -> None:
    """The first step of `init`. A no, or a judge that fails, leaves the other steps to follow."""
    if not (found := count_conversations()):
        if asked_for:
            prompter.say(f"There is no conversation in {', '.join(places())}.")
        return
    prompter.heading(f"Your own answers are the best start. Past conversations on this machine: {found}.")
    if not prompter.confirm("Read them? Nothing is sent before you have seen what it costs.", default=True):
        return
    judge = launched(logged_in_judge) if use_model else None
    try:
        learn(home, judge or Mandate(tasks=(), judge="none"), with_history=True, yes=False)
    except NotSent:
        prompter.say("Nothing was sent. To do it later: surrogate prefs learn --history")
    except SurrogateError as error:
        prompter.say(f"{error}\nThe command is: surrogate prefs learn --history", "yellow")


def with_agreed_keys(home: Home, mandate: Mandate) -> Mandate:
    """Pass on the judge's key, if it has no other login and the user agreed at bedtime to be billed by it."""
    agent, agreed = judge_agent(mandate), read_record(home).metered
    if agent == "none" or not agreed:
        return mandate

    async def needed(launcher: Launcher) -> tuple[str, ...]:
        problem = await login_problem(agent, launcher, mandate.pass_env)
        return await only_keys(agent, launcher, mandate.pass_env) if problem else ()

    keys = launched(needed)
    if not keys or not set(keys) <= set(agreed):
        return mandate
    say(f"Using {keys[0]}, which is billed by use, as you agreed at bedtime.")
    return replace(mandate, pass_env=(*mandate.pass_env, *keys))


def learn(home: Home, mandate: Mandate, *, with_history: bool, yes: bool) -> None:
    if LibraryEditor(home).overlay.is_frozen():
        say("The library is frozen, so nothing is learned. To change that: surrogate prefs freeze --off")
        return
    reader = "code" if mandate.judge == "none" else "model"
    with open_notebook(home) as notebook:
        rebase_unasked(home, mandate)
        signals = [signal for night in readable_nights(home) for signal in night_signals(night)]
        say(f"Signals from your nights: {len(signals)}.")
        history = History()
        if with_history:
            history = _history(home, notebook, mandate, reader, yes)
        heard = list(history.signals.values())
        earlier = [signal for signal in notebook.chosen if signal.id not in history.signals]
        lesson = asyncio.run(_run(home, notebook, mandate, [*heard, *signals], earlier))
        notebook.chosen = [*earlier, *(signal for signal in heard if signal.kind == "chose")][-MOST_A_RUN:]
        if with_history and (reader == "code" or notebook.considered.issuperset(history.signals)):
            notebook.bookmarks[reader] = history.bookmarks
        notebook.save(home)
        _tell(home, notebook, lesson)
        if terminal.is_attended():
            _go_through(home, notebook)
        if waiting := notebook.in_state("waiting"):
            first = waiting[0].number
            say(f"Waiting for your yes: {len(waiting)}. `surrogate prefs proposals` shows them.")
            say(f"Then: surrogate prefs approve {first}, or: surrogate prefs reject {first}")
    if lesson.failures:
        raise SurrogateError(f"learning is not finished, as {lesson.failures[0]}. Run it again to go on.")


def _history(home: Home, notebook: LearningNotebook, mandate: Mandate, reader: str, yes: bool) -> History:
    say(f"Reading what you typed or chose in: {', '.join(places())}")
    history = read_history(home, notebook.bookmarks.get(reader, {}), typed=reader == "model")
    say(
        f"Conversations read: {history.files} ({history.size / 1e6:.1f} MB). "
        f"Signals: {len(history.signals)}. Damaged lines skipped: {history.damaged}. "
        f"Lines too long to read: {history.too_long}."
    )
    if history.unreadable:
        say(f"Files that could not be opened: {history.unreadable}.")
    if history.is_full:
        say(f"One run takes {MOST_A_RUN:,} signals. Run it again for the rest.")
    if reader == "code":
        say("With no judge nothing is sent, and only the options that you picked count.")
    elif parts := batches(list(history.signals.values()), notebook.considered):
        _ask_leave(parts, mandate, yes)
    return history


def _ask_leave(parts: Sequence[Sequence[Signal]], mandate: Mandate, yes: bool) -> None:
    sent = [signal for part in parts for signal in part]
    size = sum(len(as_json(shown_signal(signal)).encode()) for signal in sent)
    tokens = round(size / BYTES_PER_TOKEN) + INSTRUCTION_TOKENS * len(parts)
    judge = next(iter(argv_of(mandate.judge)), judge_agent(mandate))
    say(
        f"To be sent to {judge}: {len(sent)} of your messages and choices, each with its project's path and "
        "the question that it answered, with secrets masked; and your library."
    )
    say(
        f"That is about {tokens:,} tokens and the library in {len(parts)} calls: about "
        f"${max(0.01, tokens * USD_PER_MILLION_TOKENS / 1e6):.2f} at ${USD_PER_MILLION_TOKENS} a million. "
        f"Each of up to {MOST_CHECKED} proposals then takes a call to the critic, and about two for each "
        f"of up to {MOST_JUDGED} past answers that it is tried on."
    )
    if how := _BILLED.get(billing(judge_agent(mandate), mandate.pass_env)):
        say(how)
    if not yes:
        if not terminal.is_attended():
            raise BadInput(
                Problem("nothing was sent, as there is no terminal to ask on", "add --yes to send it")
            )
        if not click.confirm("Send it?"):
            raise NotSent


async def _run(
    home: Home,
    notebook: LearningNotebook,
    mandate: Mandate,
    signals: list[Signal],
    only_counted: list[Signal],
) -> Lesson:
    async with Launcher() as launcher:
        return await Learner(home, notebook, mandate, judge_for(mandate, launcher)).learn(
            signals, only_counted
        )


def _tell(home: Home, notebook: LearningNotebook, lesson: Lesson) -> None:
    for proposal in lesson.checked:
        # One that waits is shown when it is asked about.
        if proposal.state != "waiting" or not terminal.is_attended():
            show_proposal(proposal)
    if not lesson.checked and not lesson.failures:
        say("There is nothing new to propose.")
    if unchecked := notebook.in_state("new"):
        say(f"Proposals left for the next run with a judge: {len(unchecked)}.")
    for group in contradictions(LibraryEditor(home).library):
        names = " and ".join(named((entry.project, entry.id)) for entry in group)
        say(f"{names} prefer different things in one situation. Edit or retire one.")
    if lesson.cost.usd is not None:
        say(f"Cost: ${lesson.cost.usd:.2f}")


def _go_through(home: Home, notebook: LearningNotebook) -> None:
    for proposal in notebook.in_state("waiting"):
        show_proposal(proposal)
        reply = click.prompt(
            "Apply it? y: yes, n: never, s: skip", type=click.Choice("yns", False), default="s"
        )
        if reply == "n":
            proposal.settle("rejected")
        elif reply == "y":
            try:
                with edit_library(home) as editor:
                    say(f"Applied as change {proposals.apply(notebook, editor, proposal).number}.")
            except (BadInput, Frozen) as error:
                say(str(error))
        notebook.save(home)
