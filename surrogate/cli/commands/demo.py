import asyncio
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from surrogate.bedtime.prompter import on_terminal
from surrogate.cli.commands import serve
from surrogate.cli.common import say
from surrogate.cli.foreground import work_in_foreground
from surrogate.core.night.events import Resumed
from surrogate.demo.night import open_demo
from surrogate.report.render import render_report
from surrogate.serve.offer import wants_page
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("demo")
def command() -> None:
    """A whole night on a sample project, in under a minute, with no key and no network.

    \b
    Example:
      surrogate demo
    """
    folder = Path(tempfile.mkdtemp(prefix="surrogate-demo-")).resolve()
    home = Home(folder / "home")
    say("The real Claude Code runs three tasks. Its model is scripted, so the costs shown are not real.")
    say(f"It works in {folder}; your home and your login are not touched.")
    night_id, unsandboxed = asyncio.run(open_demo(home, folder / "shop"))
    if unsandboxed:
        say(f"The demo runs without a sandbox, which a real night refuses to do: {unsandboxed}")
    say()
    work_in_foreground(home, night_id, Resumed(actor="user"), tested=True)
    night = read_night(home, night_id)
    say("\n" + render_report(night, "md"))
    program = ["surrogate"] if shutil.which("surrogate") else [sys.executable, "-m", "surrogate"]
    surrogate = shlex.join([*program, "--home", str(home.root)])
    for hold in night.all_holds():
        say(f"Now answer the hold, and see {hold.task} finish in the same conversation:\n")
        say(f"  {surrogate} answer {hold.id} --option 1 --no-resume\n  {surrogate} resume\n")
    if any(decision.unasked for decision in night.decisions.values()):
        say("One worker also decided something without asking. `review` shows it, with its line of code.")
    say("With that `--home`, `review`, `overturn`, `take` and `report` work on the demo too.")
    say(f"\nOr do all of it on the live page:  {surrogate} serve")
    if on_terminal() and wants_page():
        say("Open this address. Ctrl-C ends it.")
        click.get_current_context().obj = home
        click.get_current_context().invoke(serve.command)
