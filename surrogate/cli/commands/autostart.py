"""`surrogate autostart`"""

import sys

import click

from surrogate.cli.common import pass_home, say
from surrogate.store.home import Home


@click.command("autostart")
@click.argument("switch", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
@pass_home
def command(home: Home, switch: str | None) -> None:
    """Have an unfinished night go on by itself after a reboot.

    It uses systemd or launchd, with the PATH of this shell. With no argument, it says whether it is on.

    \b
    Example:
      surrogate autostart on
    """
    from surrogate.bedtime import autostart

    if switch == "on":
        say(f"Wrote {autostart.turn_on(home)}.")
    elif switch == "off":
        autostart.turn_off(home)
    if not autostart.is_on(home):
        say("Autostart is off. After a reboot, `surrogate resume` takes up an unfinished night.")
        return
    say("Autostart is on. After a reboot, an unfinished night goes on when you log in.")
    if sys.platform != "darwin":
        say("To have it go on before you log in, run: loginctl enable-linger")
