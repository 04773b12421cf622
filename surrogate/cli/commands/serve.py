"""`surrogate serve`"""

import sys
from dataclasses import replace

import click

from surrogate.cli.common import pass_home, say
from surrogate.store.home import Home


@click.command("serve")
@click.option("--host", metavar="H", help="The address to listen on. Default: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 7845. 0 is any free one.")
@click.option("--url", metavar="URL", help="Where a proxy, such as `tailscale serve`, offers the page.")
@click.option("--detach", is_flag=True, help="Go on in the background.")
@click.option("--stop", is_flag=True, help="End the server that is running.")
@click.option("--revoke", is_flag=True, help="Make every address that was printed before stop working.")
@click.option("--quiet", is_flag=True, hidden=True)
@pass_home
def command(
    home: Home, /, detach: bool, stop: bool, revoke: bool, quiet: bool, **flags: str | int | None
) -> None:
    """Serve the live page of all nights, and listen for answers from your phone.

    Its first line is the page's address. Whoever has that can act as you. If a server is running
    already, this prints a new address for it.

    To reach it from a phone, run `tailscale serve --bg 7845` and give the address that this
    prints as --url, or forward port 7845 with the phone's ssh app.

    \b
    Example:
      surrogate serve
    """
    # Slow to import, and help and completion need none of it.
    from surrogate.serve import access, background
    from surrogate.store.settings import is_web_address, load_settings

    given = {name: value for name, value in flags.items() if value is not None}
    if "url" in given and not is_web_address(str(given["url"])):
        raise click.BadParameter("start it with https://", param_hint="--url")
    if revoke:
        access.revoke_tokens(home)
    running = background.running_server(home)
    if stop:
        if running:
            running[0].terminate()
        say("The server is ending." if running else "No server is running.")
        return

    def announce(address: str) -> None:
        if not quiet:
            say("\n".join(background.invitation(home, address.rstrip("/"), with_code=sys.stdout.isatty())))

    settings = replace(load_settings(home).page, **given)  # type: ignore[arg-type]
    if running and given and detach:
        raise click.UsageError("A server is running already. End it first, with `surrogate serve --stop`.")
    if detach or (running and not given):
        announce(background.start_in_background(home, [f"--{name}={value}" for name, value in given.items()]))
        say("It runs in the background, until `surrogate serve --stop`.")
    else:
        from surrogate.serve.server import serve

        serve(home, settings, announce)
