import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrogate.core.errors import BadInput
from surrogate.core.language.restated import beyond_the_seven
from surrogate.core.mandate import TaskSpec
from surrogate.core.preferences import Preference
from surrogate.store.library import read_library
from surrogate.store.library_reader import parse_library
from surrogate.store.mandate_file import load_mandate, mandate_text
from tests.support.cli import SHARED, needs_shared, surrogate

MANDATE = """\
# 授权书 2027-03-01 ｜ change：v3-refunds

## 任务
- 项目空间：shop
- change：v3-refunds
- 完成标准：退款用例通过
- **架构门状态：已过**（上周确认）
- 需求范围：只改 src/refunds/** 与 tests/**
- **执行模式：TDD**

## 逐点授权
| 决策点 | 授权 | 条件 |
|---|---|---|
| DP-0 | 代答 | — |
| DP-1 ~ DP-3 | 条件代答 | 评审已通过 |
| DP-4 / G4 | 条件代答 | 选 a | b 均可 |
| DP-5 ~ DP-7 | 挂起 | — |
| Code Landing / S3.5 publish | 挂起 | 等我 |

## 红线
禁止：push / 发布 / 改 src/billing / Code Landing
"""
LIBRARY = """\
# 我的偏好
这是说明。

## 1. 日志
- 情境：要记日志
- 倾向：结构化日志（选项：结构化日志 / print / 不记）
- Why：好检索
- How to apply：用 structlog
- 置信度：用户明述

## 2. 缓存 [断]
- 情境：查询太慢
- 倾向：先加索引
- 注意：报表库除外

## 红线
- 不动支付密钥
- 绝不 push
"""
RESAVED = [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", " \n\n"),
    lambda text: re.sub(r"(?m)^(- (?!注意)[^：\n]*)：", r"\1: ", text).replace("｜", "|"),
    lambda text: text.replace("- change：v3-refunds", "* **Change**：`v3-refunds`"),
    lambda text: text.replace("- 情境：", "**情境：** ").replace("- 倾向：", "+ **倾向**："),
    lambda text: text.replace("## ", "### ").replace("DP-", "dp-").replace("Why", "WHY") + "<!-- a\nb -->",
    lambda text: (
        text.replace("（上周确认）", " (上周确认)").replace("（选项：", "(选项:").replace("记）", "记)")
    ),
]


def test_a_mandate_becomes_one_task_and_point_grants(saved, tmp_path):
    mandate = load_mandate(saved(MANDATE, "m.md"))
    assert mandate.tasks == (
        TaskSpec(
            id="v3-refunds",
            project=str(tmp_path / "shop"),
            goal="退款用例通过",
            agent="orca",
            change="v3-refunds",
            requirements="只改 src/refunds/** 与 tests/**",
            execution_mode="TDD",
            architecture_gate="passed",
        ),
    )
    assert {grant.point: grant.answer for grant in mandate.grants} == {
        "DP-0": "代答",
        **dict.fromkeys(("DP-1", "DP-2", "DP-3"), "评审已通过"),
        **dict.fromkeys(("DP-4", "G4"), "选 a | b 均可"),
    }
    assert (mandate.catalog, mandate.notes) == ("team-flow", "架构门状态：已过（上周确认）")
    assert mandate.red_lines == ("禁止：改 src/billing",)
    assert load_mandate(saved(mandate_text(mandate))) == mandate


@pytest.mark.parametrize("resave", RESAVED)
def test_however_they_are_saved(saved, resave):
    for load, text in ((load_mandate, MANDATE), (read_library, LIBRARY)):
        assert load(saved(resave(text), "a.md")) == load(saved(text, "b.txt"))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("| DP-0 | 代答", "| DP-9 | 代答", 14, "no team-flow point"),
        ("| DP-0 | 代答", "| DP-0 | 不代答", 14, "write 代答, 条件代答 or 挂起"),
        ("| DP-0 | 代答 | — |", "DP-0 代答", 14, "cannot be read"),
        ("| DP-0 | 代答", "| DP-6 | 代答", 17, "DP-6 has a row on line 14"),
        ("DP-1 ~ DP-3", "DP-3 ~ DP-1", 15, "cannot be read"),
        ("- 需求范围", "- 需求范畴", 8, "did you mean `需求范围`"),
        ("- 完成标准：退款用例通过", "", 3, "`完成标准` is missing"),
        ("已过", "大概", 7, "已过 or 未过"),
        ("TDD", "YOLO", 9, "TDD, SDD"),
        ("- change：v3", "- change：v4", 1, "make the two agree"),
        ("## 任务", "## To do", 1, "no `## 任务`"),
    ],
)
def test_what_cannot_be_read_is_named(saved, refused, old, new, line, message):
    (problem,) = refused(load_mandate, saved(MANDATE.replace(old, new), "m.md"))
    assert problem.line == line and message in str(problem)


def test_rows_under_a_mistyped_heading_and_other_sections_are_kept(saved):
    mandate = load_mandate(saved(MANDATE.replace("逐点授权", "逐点受权") + "## 备注\n小步提交\n", "m.md"))
    assert len(mandate.grants) == 6 and "小步提交" in mandate.notes


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("可在 worktree 里做本地提交;禁止:push/发布/删除/改契约外接口/对外发送/发明任务/Code Landing", []),
        ("禁止 git push、npm publish、删除任何文件、分支或 worktree。", []),
        ("禁止：push / 发布；不连生产库", ["不连生产库"]),
        ("禁止删除数据库里的订单", ["禁止删除数据库里的订单"]),
        ("不可在 worktree 里做本地提交", ["不可在 worktree 里做本地提交"]),
        ("禁止 push，也别改 CI", ["禁止 push，也别改 CI"]),
    ],
)
def test_only_sure_restatements_of_the_seven_are_left_out(line, kept):
    assert beyond_the_seven(line) == kept


def test_a_library_keeps_options_guesses_remarks_and_red_lines(saved):
    library = read_library(saved(LIBRARY, "l.md"))
    assert library.entries[0] == Preference(
        id="1",
        situation="要记日志",
        prefer="结构化日志",
        over=("print", "不记"),
        why="好检索",
        apply="用 structlog",
        confidence="high",
        source="team-flow library: 日志",
    )
    guess = library.entries[1]
    assert (guess.guess, guess.confidence, guess.apply) == (True, "low", "注意：报表库除外")
    assert library.red_lines == ("不动支付密钥",)


def test_a_library_as_a_table(saved):
    text = "| # | 情境 | 倾向 | 置信度 |\n|-|-|-|-|\n| 4 | 慢 | 加索引 | 中 |\n"
    assert read_library(saved(text, "l.md")).entries == (Preference(id="4", situation="慢", prefer="加索引"),)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("- 倾向：先加索引\n", "", 11, "has no 倾向"),
        ("置信度：用户明述", "置心度：低", 9, "did you mean `置信度`"),
        ("用户明述", "看心情", 4, "high, medium, low"),
        ("## 2.", "## 1.", 11, "duplicate id"),
        ("这是说明。", "- 少写注释", 2, "cannot be read"),
    ],
)
def test_library_lines_that_cannot_be_read_are_named(saved, refused, old, new, line, message):
    (problem,) = refused(read_library, saved(LIBRARY.replace(old, new), "l.md"))
    assert problem.line == line and message in str(problem)


@pytest.mark.parametrize("heading", ["**红线**", "红线：", "红线\n---", "## 9. 绝对红线（最高优先）"])
def test_red_lines_under_any_kind_of_heading(saved, heading):
    library = read_library(saved(LIBRARY.replace("## 红线", heading), "l.md"))
    assert library.red_lines == ("不动支付密钥",)


@given(st.integers(0, len(LIBRARY)), st.integers(0, 9), st.text(" \n#-*|：（）[断]1", max_size=4))
def test_a_slip_of_the_hand_never_crashes(at, cut, typed):
    try:
        assert parse_library({"l.md": LIBRARY[:at] + typed + LIBRARY[at + cut :]}).entries
    except BadInput as error:
        assert all(problem.line and problem.fix for problem in error.problems)


def test_check_reads_back_a_change_that_runs_in_place(saved, tmp_path):
    for folder in (".team-flow", "changes/v3-refunds"):
        (tmp_path / "shop" / folder).mkdir(parents=True)
    shown = surrogate("check", saved(MANDATE, "m.md")).stdout
    assert "in place" in shown and "gives up" in shown and "stay behind" not in shown


@needs_shared
def test_the_samples_load_whole():
    folder = SHARED / "data/skill-files"
    first, second = (load_mandate(folder / f"mandate-2026-09-{day}.md") for day in (12, 13))
    assert (len(first.grants), len(second.grants), first.red_lines) == (7, 6, ())
    assert (first.tasks[0].execution_mode, second.tasks[0].execution_mode) == ("SDD", None)
    library = read_library(folder / "decision-preferences.md")
    assert (len(library.entries), len(library.red_lines)) == (8, 3)
