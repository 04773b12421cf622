"""`surrogate connect`"""

import secrets
import sys

import click

from surrogate.cli.common import pass_home, say
from surrogate.core.errors import BadInput, Problem
from surrogate.store.home import Home


@click.command("connect")
@click.argument("channel", type=click.Choice(["ntfy", "telegram"], case_sensitive=False))
@click.option("--server", metavar="URL", help="A server of your own. Default: the service's public one.")
@click.option("--topic", metavar="NAME", help="ntfy's topic. Default: one that nobody can guess.")
@click.option("--login", is_flag=True, help="Ask for an access token, for an ntfy server with accounts.")
@click.option("--wait", type=click.IntRange(1), default=300, metavar="S", help="Default: 300 seconds.")
@pass_home
def command(home: Home, channel: str, server: str | None, topic: str | None, login: bool, wait: int) -> None:
    """Set up ntfy or Telegram, so that you can answer holds from your phone.

    It sends a message, and saves the channel once you have pressed its button. Telegram needs a
    bot of your own, from @BotFather. Its token is asked for, or read from standard input.

    \b
    Example:
      surrogate connect ntfy
    """
    # Slow to import, and help and completion need none of it.
    from surrogate.serve.background import qr_code
    from surrogate.serve.connect import connect_ntfy, connect_telegram
    from surrogate.store.settings import NtfySettings, TelegramSettings, is_web_address, load_settings

    def show(instruction: str, link: str | None) -> None:
        code = qr_code(link) if link and sys.stdout.isatty() else []
        say("\n".join([instruction, *([f"  {link}"] if link else []), *code]))

    if server and not is_web_address(server):
        raise click.BadParameter("start it with https://", param_hint="--server")
    # A mistake in the file is better found before the user has fetched their phone.
    load_settings(home)
    home.create()
    own = {"server": server.rstrip("/")} if server else {}
    if channel == "ntfy":
        topic = topic or f"surrogate-{secrets.token_hex(12)}"
        token = _secret("ntfy's access token") if login else None
        connect_ntfy(home, NtfySettings(topic=topic, token=token, **own), show, wait)
    else:
        connect_telegram(home, TelegramSettings(token=_secret("The bot's token"), user=0, **own), show, wait)
    say(f"The round trip works, and {channel} is saved in {home.root / 'config.yaml'}.")
    say("Replies are picked up while `surrogate serve` runs, which `start` sees to.")


def _secret(name: str) -> str:
    """Never from an argument, which other processes can see."""
    given = click.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not given.strip():
        raise BadInput(Problem(f"{name} is missing", "type it, or give it on standard input"))
    return str(given).strip()
