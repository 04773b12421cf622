"""What the user types, alone or in a batch."""

import io

import pytest

from surrogate.core.errors import BadInput
from surrogate.morning.batch import read_batch
from surrogate.morning.nights import Finder
from surrogate.morning.replies import UserReply
from surrogate.store.home import Home
from tests.morning.nights import Script


@pytest.fixture
def finder(home):
    script = Script("a", "b", "c", "d")
    script.hold("a", "Which store?", ["SQLite (Recommended)", "Postgres"], leaning="Postgres")
    script.hold("b", "Which formats?", ["csv", "xlsx", "pdf"], multiple=True)
    script.hold("c", "Which database?", ["SQLite", "Postgres"], same_as="uqx-1")
    script.infer("d")
    script.save(home)
    return Finder(Home(home))


def batch(finder, text):
    file = io.BytesIO(text.encode())
    file.name = "answers.txt"
    return {choice.decision.id: choice.answer for choice in read_batch(file, finder)}


@pytest.mark.parametrize(
    ("hold", "reply", "answer"),
    [
        ("uqx-1", UserReply(numbers=(2,)), "Postgres"),
        ("UQX-1", UserReply(" sqlite "), "SQLite (Recommended)"),
        ("uqx-1", UserReply("Neither: use files"), "Neither: use files"),
        ("uqx-1", UserReply(leaning=True), "Postgres"),
        ("uqx-2", UserReply(numbers=(1, 3)), ("csv", "pdf")),
        ("uqx-2", UserReply("PDF"), ("pdf",)),
    ],
)
def test_a_reply_becomes_an_answer(finder, hold, reply, answer):
    assert reply.answer_to(finder.find(hold)[1]) == answer


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (UserReply(), "no answer was given"),
        (UserReply(" \n"), "empty"),
        (UserReply("2"), "write --option 2"),
        (UserReply("\udcff"), "UTF-8"),
        (UserReply("x" * 100_001), "longer than"),
        (UserReply("x", (1,)), "one answer"),
        (UserReply(numbers=(0,)), "no option 0"),
        (UserReply(numbers=(3,)), "no option 3"),
        (UserReply(numbers=(1, 2)), "takes one option"),
        (UserReply(leaning=True), "no leaning"),
    ],
)
def test_a_reply_that_is_unclear_is_refused(finder, reply, why):
    with pytest.raises(BadInput, match=why):
        reply.answer_to(finder.find("uqx-3")[1])


@pytest.mark.parametrize(
    "text",
    [
        "uqx-1 Postgres\nuqx-2 --option 1 --option 3",
        "\ufeff# mine\r\n\r\nUQX-1：postgres\r\nuqx-2\t--option=1 --option=3\r\nuqx-3 Postgres\r\n",
        "surrogate answer uqx-1 --leaning\nsurrogate answer uqx-2 --option 1 --option 3\n",
        '- uqx-1: "Postgres"\n{"id": "uqx-2", "option": [1, 3]}\n',
    ],
)
def test_a_batch_in_each_spelling(finder, text):
    assert batch(finder, text) == {"uqx-1": "Postgres", "uqx-2": ("csv", "pdf")}


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("uqx-9 yes", "no hold or ruling"),
        ("uqx-4 yes", "not a hold"),
        ("uqx-2", "no answer was given"),
        ("uqx-2 --optoin 1", "not an option"),
        ("uqx-3 SQLite", "differently"),
        ('{"id": "uqx-2", "anwser": "csv"}', "anwser"),
    ],
)
def test_a_bad_line_is_named(finder, line, why):
    with pytest.raises(BadInput, match=f"answers.txt:2: .*{why}"):
        batch(finder, f"uqx-1 Postgres\n{line}\n")
