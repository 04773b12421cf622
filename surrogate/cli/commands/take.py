import click

from surrogate.cli.common import night_of_task, night_option, pass_home, say
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.store.home import Home


@click.command("take")
@click.argument("tasks", nargs=-1, metavar="TASK...")
@click.option("--all", "everything", is_flag=True, help="Take all that fits, and name the rest.")
@click.option("--branch", metavar="NAME", help="The new branch. Default: take-<night>.")
@click.option("--anyway", is_flag=True, help="Make the branch even if checks or the commit-msg hook fail.")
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
    import asyncio

    from surrogate.morning.take.take import take_async
    from surrogate.store.log import read_night

    if bool(tasks) == everything:
        raise BadInput(Problem("say which work to take", "name the tasks, or give --all, but not both"))
    night = read_night(home, night_of_task(home, tasks, night_id))
    result = asyncio.run(take_async(home, night, tasks, branch=branch, anyway=anyway, progress=say))
    if not result.ok:
        raise SurrogateError("\n".join(["some finished work was not taken.", *map(str, result.left_out)]))
