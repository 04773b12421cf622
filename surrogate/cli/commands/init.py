"""`surrogate init`."""

from pathlib import Path

import click

from surrogate.cli.common import pass_home
from surrogate.store.home import Home


@click.command("init")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(["history", "interview", "rules", "starters"], case_sensitive=False),
    help="Just this way of starting. May be repeated.",
)
@click.option("--accept", multiple=True, metavar="ID", help="Accept one proposal, or `rules` or `starters`.")
@click.option("--red-line", multiple=True, metavar="TEXT", help="Add something that must never happen.")
@click.option("--no-model", is_flag=True, help="Call no model: go by wording and picked options.")
@click.option("--skill", is_flag=True, help="Only install the skill that hands over from Claude Code.")
@pass_home
def command(
    home: Home,
    only: tuple[str, ...],
    accept: tuple[str, ...],
    red_line: tuple[str, ...],
    no_model: bool,
    skill: bool,
) -> None:
    """Start your preference library: from your history, your rules and a few questions.

    It offers to learn from your past Claude Code and Codex conversations, then starter entries, the
    rules in your CLAUDE.md and AGENTS.md, and an interview. Without a terminal it lists what it
    would propose, and adds only what --accept names.

    \b
    Example:
      surrogate init
    """
    # Slow to import, and help and completion need none of it.
    from surrogate.bedtime.init import first_library
    from surrogate.bedtime.init.skill import install_skill
    from surrogate.bedtime.prompter import Prompter, on_terminal
    from surrogate.cli.prefs.learning_run import offer_history

    prompter, ways = Prompter(on_terminal()), only or ("history", *first_library.WAYS)
    if skill:
        prompter.say(f"Installed {install_skill(home)}.")
        prompter.say('In Claude Code, say: "I\'m off to bed, push the CSV export forward tonight."')
    if accept or red_line:
        first_library.accept_named(home, prompter, Path.cwd(), accept, red_line)
    if skill or accept or red_line:
        return
    if prompter.attended:
        if "history" in ways:
            offer_history(home, prompter, use_model=not no_model, asked_for=bool(only))
        first_library.start_library(home, prompter, Path.cwd(), ways, use_model=not no_model)
        prompter.say('At bedtime, in your project: surrogate start "what to do"')
    else:
        first_library.list_proposals(home, prompter, Path.cwd(), ways)
        if "history" in ways:
            prompter.say("To learn from your past conversations: surrogate prefs learn --history")
