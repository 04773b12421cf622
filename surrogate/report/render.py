"""The morning report. It reads the night alone: no clock, no home, no git."""

from functools import cache, partial
from itertools import islice
from typing import Literal

import jinja2
from markupsafe import Markup

from surrogate.core.night.state import Night
from surrogate.core.question import spoken
from surrogate.core.text import ends, head, printable, tail
from surrogate.report import escaping
from surrogate.report.diff_view import diff_files
from surrogate.report.document import describe
from surrogate.report.layout import MOST_SHOWN, check_remarks, lanes, layout
from surrogate.report.page_words import PageWords
from surrogate.report.rulings import Record
from surrogate.report.template_engine import environment
from surrogate.report.templating import shipped
from surrogate.report.words import Lang, Words

Format = Literal["md", "html", "json"]
# Stands on both sides of the notice. No text from a worker can hold it, since `<` is escaped.
_NOTICE = "<!-- other nights -->"


def render_report(night: Night, format: Format, lang: Lang = "en") -> str:
    return render_document(describe(night, rulings_shown(format)), format, lang).decode()


def rulings_shown(format: Format) -> int | None:
    return None if format == "json" else MOST_SHOWN


def render_document(report: Record, format: Format, lang: Lang = "en", broken: str | None = None) -> bytes:
    """`broken` says what is wrong with the log's chain, which the page shows."""
    if format == "json":
        return escaping.json_line(report)
    if format == "md":
        return _environment(format).get_template("report.md.j2").render(layout(report, Words(lang))).encode()
    say = PageWords(lang)
    values = night_values(report, say) | {
        "live": False,
        "broken": broken,
        "other_nights": Markup(_NOTICE * 2),
    }
    return render_page("report.html.j2", say, values).encode()


def night_values(report: Record, say: PageWords) -> Record:
    """What report.night.html.j2 shows."""
    related: dict[str, list[str]] = {}
    flagged = (r for r in (*report["unasked"], *report["decisions"]) if r["status"] == "to_review")
    for record in (*report["holds"][:MOST_SHOWN], *islice(flagged, MOST_SHOWN)):
        related.setdefault(record["task"], []).append(record["id"])
    return {
        **layout(report, say),
        "lanes": [] if report["health"]["state"] == "imported" else lanes(report),
        "related": related,
    }


def render_page(template: str, say: PageWords, values: Record) -> str:
    usual = {"say": say, "live": True, "most": MOST_SHOWN, "check_remarks": partial(check_remarks, say=say)}
    return _environment("html").get_template(template).render(usual | values)


def other_nights_notice(night_id: str, open_holds: dict[str, int], lang: Lang) -> str:
    others = {name: count for name, count in open_holds.items() if name != night_id}
    return render_page("report.others.html.j2", PageWords(lang), {"others": others})


def with_notice(page: str, notice: str) -> str:
    """The saved page, with this in place of what it said of other nights."""
    parts = page.split(_NOTICE)
    return _NOTICE.join([parts[0], notice, parts[2]]) if len(parts) == 3 else page


@cache
def _environment(format: Format) -> jinja2.Environment:
    """Every value is escaped on its way out, so a template cannot forget to."""
    env = environment(shipped("templates")).overlay(
        finalize=escaping.markdown if format == "md" else _page_text
    )
    env.filters = env.filters | {
        "code": escaping.code_span,
        "with_code": escaping.with_code,
        "block": escaping.code_block,
        "spoken": spoken,
        "ticks": _with_code,
        "diff_files": diff_files,
        "head": head,
        "tail": tail,
        "ends": ends,
        "clock": lambda at: at.rpartition("T")[2][:5],
        "moment": lambda at: at[:16].replace("T", " "),
    }
    return env


def _page_text(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))


def _with_code(text: str) -> Markup:
    """What stands between backticks is set as code. All of it is escaped."""
    parts = printable(text).split("`")
    if len(parts) % 2 == 0 or "``" in text:
        return Markup.escape(printable(text))
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in enumerate(parts))
