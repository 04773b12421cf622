import click

from surrogate.cli.common import night_option, pass_home, say
from surrogate.core.errors import BadInput, Problem
from surrogate.store.home import Home


@click.command("take")
@click.argument("tasks", nargs=-1, metavar="TASK...")
@click.option("--all", "everything", is_flag=True, help="Take every finished task that is not taken yet.")
@click.option("--branch", metavar="NAME", help="The new branch. Default: take-<night>.")
@click.option("--anyway", is_flag=True, help="Make the branch even if the checks fail on the combination.")
@night_option
@pass_home
def command(
    home: Home,
    tasks: tuple[str, ...],
    everything: bool,
    branch: str | None,
    anyway: bool,
    night_id: str | None,
) -> None:
    """Put finished work on a fresh branch of yours, and check it as a whole.

    The commits are authored and signed as your git is set. Nothing is pushed,
    and your checkout stays as it is.

    \b
    Example:
      surrogate take csv-export fix-totals --branch invoices
    """
    from surrogate.morning.take.take import Take
    from surrogate.store.log import read_night

    if bool(tasks) == everything:
        raise BadInput(Problem("say which work to take", "name the tasks, or give --all, but not both"))
    Take(home=home, night=read_night(home, night_id), branch=branch, anyway=anyway, say=say).run(tasks)
