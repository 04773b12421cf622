import pytest

from surrogate.core.language.prose import LONGEST_CONTEXT, outcome_in, question_in


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Added it.\nOUTCOME: done", "done"),
        ("**Outcome:** Blocked.\r\n\r\n", "blocked"),
        ("`OUTCOME: nothing to change`", "nothing to change"),
        ("## OUTCOME：cannot_reproduce", "cannot reproduce"),
        ("All green. Outcome: done (3 files)", "done"),
        ("OUTCOME: done\nNo, wait.\nOUTCOME: blocked - no database", "blocked"),
        ("OUTCOME: done | blocked | nothing to change | cannot reproduce", None),
        ("OUTCOME: not done", None),
        ("The outcome: done is what I will print later.", None),
        ("I am done.", None),
        ("", None),
    ],
)
def test_outcome(text, outcome):
    assert outcome_in(text) == outcome


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("I added the export. Should dates be ISO or local?", ()),
        ("Which format do you want?\n\n1. **CSV**\n2. XLSX\n   - needs a library", ("CSV", "XLSX")),
        ("There are two ways:\n- Keep v1\n- Move to v2\n\nWhich do you prefer?", ("Keep v1", "Move to v2")),
        ("Which one?\nA) Redis\nB) Memory\nI'd recommend A. Let me know.", ("Redis", "Memory")),
        ("**Option A:** cache it\n**Option B:** recompute\n\nPlease choose.", ("cache it", "recompute")),
        ("Changes:\n- added a\n- added b\n\nShall I go on?", ()),
        ("I can't go further and am waiting for your decision on the schema.", ()),
        ("I need your decision on the schema. Nothing has been changed so far.", ()),
        ("Should I use UTC? The rest of the code uses local time.", ()),
        ("Should I use UTC?\n\nOUTCOME: blocked", ()),
        ("Two questions:\n1. Which port?\n2. Which host?", ()),
        ("导出写好了。日期用哪种格式？\n1、ISO 8601\n2、本地格式", ("ISO 8601", "本地格式")),
        ("有两个方案：\n方案A：加索引\n方案B：加缓存\n请确认。", ("加索引", "加缓存")),
        ("要继续吗", ()),
        ("表结构有歧义，等待你的决定。", ()),
    ],
)
def test_a_turn_that_ends_by_asking(text, options):
    question = question_in(text)
    assert (question.form, question.options) == ("prose", options)
    assert question.text == text.removesuffix("\n\nOUTCOME: blocked")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Added the export. All tests pass.",
        "Why did it fail? The cache was stale. I fixed it and the tests pass.",
        "Done. Let me know if you need anything.",
        "Done. Is there anything else I can do?",
        "The pattern is now:\n```\n^https?\n```",
        "What changed?\n- the parser\n- its tests",
        'The dialog now says "Are you sure?"',
        "已完成，测试通过。还有什么需要吗？",
    ],
)
def test_a_turn_that_asks_nothing(text):
    assert question_in(text) is None


def test_a_line_of_dots_does_not_hide_the_outcome():
    assert outcome_in("OUTCOME: done\n" + ". " * 200_000) == "done"


def test_a_long_turn_keeps_its_end():
    question = question_in("Some work.\n" * 50_000 + "Tabs or spaces?")
    assert question.text.endswith("Tabs or spaces?")
    assert len(question.text) == LONGEST_CONTEXT
