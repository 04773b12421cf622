"""Jinja, as the shipped templates need it."""

import shlex
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from surrogate.core.text import one_line, printable


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling the report takes longer than rendering it. The result is kept as Python keeps its own."""

    def __init__(self) -> None:
        # Jinja notices a changed template, but not a change of version or of the options below.
        here = Path(__file__)
        stamp = zlib.crc32(here.read_bytes() + jinja2.__version__.encode())
        super().__init__(str(here.with_name("__pycache__")), f"template-%s.{stamp:08x}")

    def dump_bytecode(self, bucket: Bucket) -> None:
        # The installation may be read-only.
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def environment(templates: Path) -> jinja2.Environment:
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        bytecode_cache=_CompiledTemplates(),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    env.filters.update(one_line=one_line, printable=printable, shell_quote=shlex.quote)
    env.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return env
