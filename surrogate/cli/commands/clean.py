import sys
from collections.abc import Callable

import click
from rich.filesize import decimal

from surrogate.cli.common import night_option, night_was_named, pass_home, say
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.state import Night
from surrogate.store.home import Home

# Removes something that was listed. Gives the names of what went, each with its bytes.
_Removal = Callable[[], dict[str, int]]


@click.command("clean")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@night_option
@click.option("--all-nights", is_flag=True, help="Look at every night.")
@click.option("--branches", is_flag=True, help="Also remove the night's branches whose work is in its base.")
@click.option("--caches", is_flag=True, help="Also remove the package caches that tasks share.")
@pass_home
def command(
    home: Home, yes: bool, night_id: str | None, all_nights: bool, branches: bool, caches: bool
) -> None:
    """Remove the trees of finished work that was taken, merged or squashed.

    Logs and reports stay. So does any tree or branch that holds work which is nowhere else.

    \b
    Example:
      surrogate clean --night 2026-03-14
      surrogate clean --all-nights --branches --caches
    """
    from surrogate.morning.nights import every_night
    from surrogate.store.log import read_night

    if all_nights and night_was_named():
        raise click.UsageError("Give --night or --all-nights, not both.")
    if all_nights or (caches and not home.nights()):
        nights = list(every_night(home, lambda error: say(f"Warning: {error}", err=True)))
    else:
        nights = [read_night(home, night_id)]
    removals: list[_Removal] = []
    for night in nights:
        removals += _trees(home, night, f"{night.id}/" * all_nights)
        removals += _branches(night) if branches else []
    removals += _caches(home) if caches else []
    if not removals:
        say("Nothing to remove.")
        return
    if not yes and not sys.stdin.isatty():
        raise BadInput(Problem("nothing was removed, since there is no terminal to ask on", "add --yes"))
    if yes or click.confirm(
        f"Remove these{'' if branches or caches else ' trees'}, with the ignored files in them?"
    ):
        removed = {name: size for removal in removals for name, size in removal().items()}
        say(f"Removed: {', '.join(removed) or 'nothing, since they have changed'}.")
        say(f"That freed {decimal(sum(removed.values()))}.")


def _trees(home: Home, night: Night, prefix: str) -> list[_Removal]:
    from surrogate.morning.clean import remove, survey
    from surrogate.morning.leftovers import disk_use

    try:
        fates = survey(home, night)
    except SurrogateError as error:
        if not prefix:
            raise
        say(f"Warning: {error}", err=True)
        return []
    sizes = {f.task: disk_use(home.tree(night.id, f.task), home.task_dir(night.id, f.task)) for f in fates}
    for fate in fates:
        verb = "remove" if fate.removable else "keep  "
        say(f"{verb} {prefix}{fate.task}: {fate.why} ({decimal(sizes[fate.task])})")
    agreed = [fate.task for fate in fates if fate.removable]
    return [lambda: {prefix + task: sizes[task] for task in remove(home, night.id, agreed)}] if agreed else []


def _branches(night: Night) -> list[_Removal]:
    from surrogate.morning.leftovers import landed_branches, remove_branches

    landed = landed_branches(night)
    for branch in landed:
        say(f"remove the branch {branch.name} of {branch.project.name}: its work is in {branch.base}")
    return [lambda: {branch.name: 0 for branch in remove_branches(landed)}] if landed else []


def _caches(home: Home) -> list[_Removal]:
    from surrogate.morning.leftovers import disk_use, night_using_caches
    from surrogate.workspace.removal import remove_folder

    def remove() -> dict[str, int]:
        if night_using_caches(home):
            return {}
        remove_folder(home.caches)
        return {"the caches": size}

    if not (size := disk_use(home.caches)):
        return []
    if night_id := night_using_caches(home):
        say(f"keep   the caches: night {night_id} is running ({decimal(size)})")
        return []
    say(f"remove the caches: packages are fetched again when a task needs them ({decimal(size)})")
    return [remove]
