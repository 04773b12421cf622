"""Other people's words stay text in every format."""

import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from surrogate.core.night import events as ev
from surrogate.core.text import one_line, printable
from surrogate.core.work import Finding
from surrogate.morning.cards import hold_card
from surrogate.report.escaping import markdown, with_code
from surrogate.report.render import render_report
from surrogate.report.rulings import open_holds
from surrogate.report.summary import summary
from surrogate.teamflow.log.reader import describe_pipe_log
from surrogate.teamflow.log.writer import pipe_rows
from tests.morning.nights import Script, spec

AWKWARD = [
    '<script>alert(1)</script><img src="//example.invalid/x" onerror=x> "></pre><style>',
    "![a](http://example.invalid/a.png) [b](x) <http://example.invalid> **c** _d_ ~~e~~ &amp; `f`",
    "a | b | 裁决:yes | c, d \\| e \\",
    "\x1b[2J\x1b]0;title\x07\x9b31m\r\u202e reversed \x00",
    "first\n\n## 4. Waiting for you\n```\n- item\n````\n    $ rm -r x\u2028# more",
    '# it\'s "quoted" $(id) `id` {{ 7 * 7 }} {n}',
    "1. 中文，全角｜竖线",
]
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x80-\x9f\u2028\u202e]")
COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def script_saying(text):
    script = Script(spec("a", goal=text), "b", "c")
    for task in "abc":
        script.start(task)
    script.infer("a", text, ("x", text), reason=text, point=text, quote=text, basis=text)
    script.add(
        ev.Noted(task="a", text=text),
        ev.Warned(text=text),
        ev.Blocked(task="a", line="push", command=text, reason=text),
        ev.Answered(id=script.hold("c", text), answer=text),
    )
    script.finish("a", "unverified", text, output=text, patch=text)
    finding = Finding(key="k", kind=text, path=text, evidence=text)
    words = dict.fromkeys(["leaning", "leaning_reason", "reason", "point"], text)
    script.hold(
        "b", text, [text, "x"], consequences=(text,), findings=(finding,), summary=f"{text}?", **words
    )
    return script.rest()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("text", AWKWARD)
def test_the_page_has_the_same_elements_whatever_is_said_and_loads_nothing(text):
    html = render_report(script_saying(text).night, "html")
    page, plain = Page(html), Page(render_report(script_saying("plain").night, "html"))
    assert [tag for tag in page.tags if tag != "span"] == [tag for tag in plain.tags if tag != "span"]
    assert {name for name, _ in page.attributes} == {name for name, _ in plain.attributes}
    assert printable(text) in page.text and not CONTROLS.search(html)
    assert not {"script", "link", "img", "iframe"} & set(page.tags) and not re.search(r"url\(|@import", html)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert "default-src 'none'" in html


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_has_the_same_structure_whatever_is_said(text):
    source = render_report(script_saying(text).night, "md")
    plain = render_report(script_saying("two\nlines" if "\n" in text else "plain").night, "md")
    page = Page(COMMONMARK.render(source))
    expected = Page(COMMONMARK.render(plain))
    assert [tag for tag in page.tags if tag != "code"] == [tag for tag in expected.tags if tag != "code"]
    assert one_line(text) in page.text and not CONTROLS.search(source)


@settings(max_examples=300)
@given(st.text("ab1 _*`[]()<>&;#!|~\\-+=.:/$\n", min_size=1, max_size=12))
def test_escaped_markdown_reads_back_as_the_text(text):
    page = Page(COMMONMARK.render(markdown(text)))
    assert set(page.tags) <= {"p"} and page.text.strip() == one_line(text)
    assert set(Page(COMMONMARK.render(with_code(text))).tags) <= {"p", "code"}


@pytest.mark.parametrize("text", AWKWARD)
def test_json_rows_cards_and_the_summary(text):
    script = script_saying(text)
    source = render_report(script.night, "json")
    (hold,) = json.loads(source)["holds"]
    assert hold["question"] == text and hold["answer_command"] == f"surrogate answer {hold['id']} --option 1"

    card = "\n".join(hold_card(open_holds(script.night)[0]))
    assert all(re.match(r"  (│ |  \d: |[A-Z][a-z ]+: )", line) for line in card.split("\n")[1:])

    rows = "\n".join(pipe_rows(script.events))
    back, left_out = describe_pipe_log(rows, "rows.log", None)
    (hold,) = back["holds"]
    assert (hold["question"], hold["options"], left_out) == (one_line(text), (one_line(text), "x"), [])
    assert not CONTROLS.search(source + card + rows + "".join(summary(script.night)))
