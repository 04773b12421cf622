"""The subcommands of `surrogate prefs` that make proposals and settle them."""

from dataclasses import asdict
from typing import Any

import click

from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.cli.judging import judge_options, mandate_with
from surrogate.cli.prefs.entries import named, show_proposal
from surrogate.core.errors import BadInput, Problem
from surrogate.learning.library_editor import LibraryEditor, edit_library
from surrogate.learning.notebook import open_notebook, read_notebook
from surrogate.learning.proposals import apply, numbered, refresh
from surrogate.store.home import Home


@click.command()
@click.option("--history", "with_history", is_flag=True, help="Also read your agents' past conversations.")
@click.option("--yes", is_flag=True, help="Send the history without asking. It approves no proposal.")
@judge_options
@pass_home
def learn(home: Home, /, with_history: bool, yes: bool, **choices: Any) -> None:
    """Propose changes to the library from what you have answered, confirmed and overturned.

    Each is criticised and tried on your past answers. What passes waits for your yes: at once on a
    terminal, or later with `prefs approve`.

    \b
    Example:
      surrogate prefs learn
      surrogate prefs learn --history --judge 'command:ollama run NAME'
    """
    # Most subcommands start no process, and need not load what does.
    from surrogate.cli.prefs import learning_run

    mandate = learning_run.with_agreed_keys(home, mandate_with(**choices))
    learning_run.learn(home, mandate, with_history=with_history, yes=yes)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also those that were settled, parked or refused.")
@json_option
@pass_home
def proposals(home: Home, everything: bool, as_json: bool) -> None:
    """Show the proposals that wait for your yes, with their evidence.

    \b
    Example:
      surrogate prefs proposals
    """
    notebook = read_notebook(home)
    refresh(notebook, LibraryEditor(home))
    shown = notebook.proposals if everything else notebook.in_state("waiting")
    if as_json:
        say_json([asdict(proposal) for proposal in shown])
        return
    for proposal in shown:
        show_proposal(proposal)
    if not shown:
        say("No proposal waits for you.")


@click.command()
@click.argument("numbers", metavar="NUMBER...", type=int, nargs=-1, required=True)
@pass_home
def approve(home: Home, numbers: tuple[int, ...]) -> None:
    """Apply waiting proposals. They count from the next night.

    \b
    Example:
      surrogate prefs approve 1 3
    """
    with open_notebook(home) as notebook, edit_library(home) as editor:
        for proposal in [numbered(notebook, number) for number in dict.fromkeys(numbers)]:
            step = apply(notebook, editor, proposal)
            notebook.save(home)
            say(
                f"Applied proposal {proposal.number} as change {step.number}: {step.action} {named(step.key)}"
            )


@click.command()
@click.argument("numbers", metavar="NUMBER...", type=int, nargs=-1, required=True)
@pass_home
def reject(home: Home, numbers: tuple[int, ...]) -> None:
    """Turn proposals down. They are not made again.

    \b
    Example:
      surrogate prefs reject 2
    """
    with open_notebook(home) as notebook:
        for proposal in (numbered(notebook, number) for number in numbers):
            if proposal.state == "applied":
                raise BadInput(
                    Problem(f"proposal {proposal.number} is applied", "use `surrogate prefs rollback`")
                )
            proposal.settle("rejected")
        notebook.save(home)
    say(f"Rejected: {', '.join(map(str, numbers))}.")


@click.command()
@click.argument("entry_ids", metavar="[ENTRY]...", nargs=-1)
@click.option(
    "--keep", type=click.Choice(["mine", "learned"], False), help="Settle every collision this way."
)
@judge_options
@pass_home
def rebase(home: Home, /, entry_ids: tuple[str, ...], keep: str | None, **choices: Any) -> None:
    """Carry learned changes over to the entries that you have edited since.

    Each is tried on your past answers first. Where you both changed a field, your words stay, and you are
    shown both and asked.

    \b
    Example:
      surrogate prefs rebase
      surrogate prefs rebase http-client --keep mine
    """
    # As in `learn`.
    from surrogate.cli.prefs import learning_run, rebasing

    rebasing.rebase(home, learning_run.with_agreed_keys(home, mandate_with(**choices)), entry_ids, keep)


COMMANDS = (learn, proposals, approve, reject, rebase)
