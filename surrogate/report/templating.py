"""The shipped templates and starter files."""

import shlex
from functools import cache
from pathlib import Path

import jinja2

from surrogate.core.text import one_line, printable


def shipped(folder: str) -> Path:
    """`templates` or `preferences`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


@cache
def environment() -> jinja2.Environment:
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("templates")),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    env.filters.update(one_line=one_line, printable=printable, shell_quote=shlex.quote)
    env.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return env


def render(template: str, /, **values: object) -> str:
    return environment().get_template(template).render(values)
