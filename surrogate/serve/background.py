"""Finding, starting and ending a server that runs in the background, and showing its address."""

import ipaddress
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from surrogate.core.errors import SurrogateError
from surrogate.serve.access import new_token
from surrogate.store.home import Home


def running_server(home: Home) -> tuple[psutil.Process, str] | None:
    """Its process and its address."""
    with suppress(OSError, ValueError, LookupError, psutil.Error):
        record = json.loads((home.page / "server").read_text())
        process = psutil.Process(record["pid"])
        if abs(process.create_time() - record["began"]) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process, record["address"]
    return None


def start_in_background(home: Home, flags: Sequence[str] = ()) -> str:
    """Gives the address of the server, which is started unless one runs already."""
    if found := running_server(home):
        return found[1]
    home.page.mkdir(mode=0o700, parents=True, exist_ok=True)
    output = home.page / "output.txt"
    command = [sys.executable, "-P", "-m", "surrogate", "--home", str(home.root), "serve", "--quiet", *flags]
    with output.open("wb") as file:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, cwd="/", start_new_session=True
        )
    while not (found := running_server(home)):
        if server.poll() is not None:
            raise SurrogateError(output.read_text(errors="replace").strip().removeprefix("Error: "))
        time.sleep(0.05)
    return found[1]


def invitation(home: Home, address: str, *, with_code: bool) -> list[str]:
    """The address with a new token, then how a phone gets there."""
    link = f"{address}/?token={new_token(home)}"
    lines = [link, *(qr_code(link) if with_code else ())]
    if _is_loopback(address):
        lines.append(
            "Only this machine can open it. For a phone, use Tailscale or ssh: see `surrogate serve --help`."
        )
    elif address.startswith("http://"):
        lines.append(
            "Warning: this is plain HTTP. On a shared network, others can read the token and answer for you."
        )
    return lines


def qr_code(text: str) -> list[str]:
    """Two rows to a line. Light modules are drawn, as suits a dark terminal; phones read either."""
    import segno  # slow to import, and `start` seldom shows a code

    rows = [[not dark for dark in row] for row in segno.make_qr(text, error="l").matrix_iter(border=2)]
    rows += [[False] * len(rows[0])] * (len(rows) % 2)
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return ["".join(" ▄▀█"[2 * up + down] for up, down in zip(*pair, strict=True)) for pair in pairs]


def _is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(urlsplit(address).hostname or "").is_loopback
    return urlsplit(address).hostname == "localhost"
