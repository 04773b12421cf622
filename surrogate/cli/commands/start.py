"""`surrogate start`."""

from pathlib import Path
from typing import Any

import click

from surrogate.cli.common import pass_home
from surrogate.coordinator.supervisor import standing_by
from surrogate.core.agent_table import WORKER_NAMES
from surrogate.core.errors import BadInput, Problem
from surrogate.store.home import Home


@click.command("start")
@click.argument("goal", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--mandate", type=click.Path(path_type=Path), metavar="FILE", help="A mandate, in place of GOAL."
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and agree to the read-back as it stands.")
@click.option("--until", metavar="WHEN", help="When the night ends, such as 7am or 8h. Default: 10h.")
@click.option("--budget", metavar="USD", help="The most that the night may spend.")
@click.option("--agent", type=click.Choice(WORKER_NAMES, case_sensitive=False))
@click.option("--model", metavar="NAME", help="The model that the agent works with.")
@click.option("--base", metavar="REF", help="A branch to start from, or an earlier night's task.")
@click.option("--parallel", metavar="N", help="How many tasks run at once. Default: 2.")
@click.option("--metered", is_flag=True, help="Use the API key in this shell, which is billed by use.")
@click.option(
    "--explore/--no-explore",
    default=None,
    help="Follow a held question's likely answer on a side branch. Default: yes, if it asks you to confirm.",
)
@click.option("--network", multiple=True, metavar="HOST", help="A host to allow, or `open`, or `closed`.")
@click.option("--no-sandbox", is_flag=True, help="Let workers read and write whatever you can.")
@click.option("--allow-delete", is_flag=True, help="Let the tasks delete tracked files.")
@click.option("--check", multiple=True, metavar="CMD", help="A command that must pass. Default: detected.")
@click.option("--setup", multiple=True, metavar="CMD", help="A command for each new tree. '' is none.")
@click.option("--copy", multiple=True, metavar="PATH", help="An ignored file to bring along.")
@click.option("--answer", multiple=True, nargs=2, metavar="QUESTION ANSWER", help="An answer in advance.")
@click.option("--project", type=click.Path(path_type=Path), metavar="DIR", help="Default: where you are.")
@click.option("--in-order", is_flag=True, help="Each task builds on the one before it.")
@click.option("--no-rehearsal", is_flag=True, help="Do not try the set-up and checks first.")
@click.option("--no-foresight", is_flag=True, help="Do not have a model foresee questions.")
@pass_home
def command(
    home: Home,
    /,
    goal: tuple[str, ...],
    mandate: Path | None,
    yes: bool,
    project: Path | None,
    in_order: bool,
    **flags: Any,
) -> None:
    """Hand over at bedtime: probe, foresee questions, read back, confirm, and detach.

    GOAL is what to do, a Markdown to-do list, or an issue: '#42' or its address. With none, the night
    takes what `add` has queued.

    \b
    Example:
      surrogate start "Add CSV export to invoices" --until 7am
    """
    # With nothing to confirm, the coordinator can load on another core while the night is prepared.
    standby = click.get_current_context().with_resource(standing_by(home)) if yes else None
    # Slow to import, and help and completion need none of it.
    from surrogate.bedtime.evening import Evening
    from surrogate.bedtime.goals import Goals, goals_in
    from surrogate.bedtime.prompter import Prompter, on_terminal
    from surrogate.bedtime.record import read_record
    from surrogate.bedtime.start_flags import StartFlags

    prompter, start_flags = Prompter(on_terminal() and not yes), StartFlags(**flags)
    if mandate and (goal or project or in_order):
        raise click.UsageError("A mandate names its own tasks: leave out GOAL, --project and --in-order.")
    if mandate:
        Evening(home, prompter, mandate, start_flags, yes=yes).run((), standby)
        return
    queue = read_record(home).queue
    if goal and queue:
        prompter.say(f"The queue keeps its {len(queue)} task(s). `surrogate start` with no goal runs them.")
    if not goal and not queue and not prompter.attended:
        raise BadInput(Problem("there is no goal, and the queue is empty", 'run `surrogate start "GOAL"`'))
    if queue and not goal:
        if project:
            raise click.UsageError("Queued tasks have their own projects: leave out --project.")
        goals = Goals(tuple(queue))
    else:
        goals = goals_in(goal or [prompter.ask("What should be done tonight?")], project)
    for item in goals.left_out:
        prompter.say(f"Left out, {item}", "yellow")
    evening = Evening(home, prompter, goals.mandate(in_order=in_order), start_flags, yes=yes)
    evening.run(goals.tasks, standby)
