"""The morning report. It reads the night alone: no clock, no home, no git."""

from functools import cache
from typing import Literal

import jinja2
from markupsafe import Markup

from surrogate.core.night.state import Night
from surrogate.core.question import spoken
from surrogate.core.text import ends, head, printable, tail
from surrogate.report import escaping
from surrogate.report.document import describe
from surrogate.report.layout import MOST_SHOWN, lanes, layout
from surrogate.report.rulings import Record
from surrogate.report.templating import environment
from surrogate.report.words import Lang, Words

Format = Literal["md", "html", "json"]


def render_report(night: Night, format: Format, lang: Lang = "en") -> str:
    return render_document(describe(night, rulings_shown(format)), format, lang).decode()


def rulings_shown(format: Format) -> int | None:
    return None if format == "json" else MOST_SHOWN


def render_document(report: Record, format: Format, lang: Lang = "en") -> bytes:
    if format == "json":
        return escaping.json_line(report)
    values = layout(report, Words(lang))
    if format == "html":
        values["lanes"] = [] if report["health"]["state"] == "imported" else lanes(report)
    return _environment(format).get_template(f"report.{format}.j2").render(values).encode()


@cache
def _environment(format: Format) -> jinja2.Environment:
    """Every value is escaped on its way out, so a template cannot forget to."""
    env = environment().overlay(finalize=escaping.markdown if format == "md" else _page_text)
    env.filters = env.filters | {
        "code": escaping.code_span,
        "with_code": escaping.with_code,
        "block": escaping.code_block,
        "spoken": spoken,
        "head": head,
        "tail": tail,
        "ends": ends,
        "clock": lambda at: at.rpartition("T")[2][:5],
        "moment": lambda at: at[:16].replace("T", " "),
    }
    return env


def _page_text(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))
