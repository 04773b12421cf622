"""A task's own Unix socket. It offers `ask`, `note` and `output`, and nothing else."""

import asyncio
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from surrogate import worker_call
from surrogate.coordinator.callbacks import TurnCallbacks
from surrogate.core.question import Question
from surrogate.core.rules.rules import MOST_OPTIONS
from surrogate.core.text import one_line
from surrogate.store.journal import LogFailure
from surrogate.worker_call import HOLD, SOCKET_VARIABLE
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.sockets import short_address

LONGEST_REQUEST = 256_000
MOST_CALLERS = 64
_USAGE = "Usage: surrogate ask --question TEXT [--option TEXT]... [--point POINT] [--multiple]"


class BadRequest(Exception):
    pass


@asynccontextmanager
async def worker_socket(
    sockets: Path, run_config: RunConfig, bin_folder: Path, callbacks: TurnCallbacks
) -> AsyncIterator[RunConfig]:
    """Serve the callbacks. Gives the run config in which `surrogate ask` reaches them."""
    calls: set[asyncio.Task[object]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        call = asyncio.current_task()
        assert call is not None
        calls.add(call)
        try:
            with suppress(ConnectionError, LogFailure, asyncio.CancelledError):
                code, text = (2, "Error: too many calls at once.")
                if len(calls) <= MOST_CALLERS:
                    code, text = await _reply(reader, callbacks)
                writer.write(bytes([code]) + (text + "\n" if text else "").encode() + b"\0")
                await writer.drain()
        finally:
            calls.discard(call)
            writer.close()

    sockets.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=sockets, prefix=""))
    with short_address(folder / "s") as address:
        server = await asyncio.start_unix_server(serve, address)
    try:
        _write_launch_script(bin_folder)
        path = f"{bin_folder}{os.pathsep}{run_config.environment().get('PATH', os.defpath)}"
        yield run_config.widened(
            readable=[folder, bin_folder], env={SOCKET_VARIABLE: str(folder / "s"), "PATH": path}
        )
    finally:
        server.close()
        shutil.rmtree(folder, ignore_errors=True)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


def _write_launch_script(folder: Path) -> None:
    """`surrogate` for the worker, however the user installed it."""
    python, client = shlex.quote(sys.executable), shlex.quote(worker_call.__file__)
    folder.mkdir(exist_ok=True)
    script = folder / "surrogate"
    script.write_text(
        "#!/bin/sh\n"
        f'case "$1" in ask | note | output) [ "$2" = --help ] || exec {python} -IS {client} "$@" ;; esac\n'
        f'exec {python} -P -m surrogate "$@"\n'
    )
    script.chmod(0o700)


async def _reply(reader: asyncio.StreamReader, callbacks: TurnCallbacks) -> tuple[int, str]:
    try:
        verb, *args = await _request(reader)
        if verb == "note" and "".join(args).strip():
            await callbacks.note(" ".join(args[1:] if args[0] == "--" else args))
            return 0, ""
        if verb == "output":
            return await _output(args, callbacks)
        if verb != "ask":
            raise BadRequest("this socket offers `ask --question TEXT`, `note TEXT` and `output NAME VALUE`")
        reply = await callbacks.ask([_question(args)])
    except BadRequest as error:
        return 2, f"Error: {error}."
    if reply.hold is not None:
        return HOLD, f"HOLD: {one_line(reply.hold)}"
    answer = reply.answers[0]
    return 0, answer if isinstance(answer, str) else "\n".join(answer)


async def _output(args: list[str], callbacks: TurnCallbacks) -> tuple[int, str]:
    if len(args) == 3 and "--" in args[:2]:
        args.remove("--")
    if len(args) != 2:
        raise BadRequest('write `surrogate output NAME "VALUE"`, with the value in quotes')
    if callbacks.hold is not None:
        return HOLD, f"HOLD: {one_line(callbacks.hold)}"
    if refusal := await callbacks.output(*args):
        raise BadRequest(refusal)
    return 0, ""


async def _request(reader: asyncio.StreamReader) -> list[str]:
    try:
        await reader.readexactly(LONGEST_REQUEST + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial.decode(errors="replace").split("\0")
    # Read on, or the caller would see a broken pipe and not the reason.
    while await reader.read(65536):
        pass
    raise BadRequest(f"the request is longer than {LONGEST_REQUEST:,} bytes; say it more briefly")


def _question(args: list[str]) -> Question:
    given: dict[str, list[str]] = {"--question": [], "--option": [], "--point": [], "--multiple": []}
    for flag, value in _flags(iter(args)):
        if flag not in given:
            raise BadRequest(f"no such option: {one_line(flag)[:80]}. {_USAGE}")
        given[flag].append(value)
    text, options = "\n".join(given["--question"]), tuple(dict.fromkeys(given["--option"]))
    if not text.strip() or not all(option.strip() for option in options):
        raise BadRequest(f"the question, or an option, is empty. {_USAGE}")
    if len(options) > MOST_OPTIONS:
        raise BadRequest(f"a question has at most {MOST_OPTIONS} options")
    point = given["--point"][-1].strip()[:80] if given["--point"] else ""
    return Question(text=text, options=options, point=point or None, multiple=bool(given["--multiple"]))


def _flags(args: Iterator[str]) -> Iterator[tuple[str, str]]:
    for arg in args:
        flag, equals, value = arg.partition("=")
        yield flag, value if equals or flag == "--multiple" else next(args, "")
