"""The team-flow skill's pipe-separated log, in and out."""

import json
import re
import shlex
from pathlib import Path

import pytest

from surrogate.core.night import events as ev
from surrogate.morning.logs import describe_file
from surrogate.report.render import render_document
from tests.morning.nights import busy_night
from tests.support.cli import SHARED, needs_shared, surrogate, surrogate_json

LOG = """\
health   | [23:50] | ctx_1 | 状态:failed | 心跳:2026-05-01T23:49:00+08:00
health   | [23:55] | ctx_2 | 状态:ready | 心跳:2026-05-01T23:54:00+08:00
decision | [23:58] | cart | 其他 | 改哪边 | 裁决:文档 | 理由:待复核：有测试 | 依据:偏好库#2 | 置信:中
decision | [00:09] | cart | DP-7 | 取 a | b 吗 | 选项:是,否 | 裁决:HOLD | 理由:须确认；倾向：是 | 依据:—
progress | [00:10] | cart | 停止位置:executing | 推进步数:2 | 隔离位置:.worktrees/cart | diff:1 个文件 +2 -0
cost     | [00:11] | 累计:1.5万 tokens，1小时2分
"""


def saved(text, encoding="utf-8"):
    path = Path("decisions-2026-05-01.log")
    path.write_bytes(text.encode(encoding))
    return path


def test_a_skill_log_renders_in_every_format():
    report = surrogate_json("report", "--from", saved(LOG), "--format", "json")
    (decision,), (hold,), (task,) = report["decisions"], report["holds"], report["tasks"]
    assert [decision[key] for key in ("tier", "answer", "confidence", "at")] == [
        "infer",
        "文档",
        "medium",
        "23:58",
    ]
    assert [hold[key] for key in ("question", "options", "leaning", "basis")] == [
        "取 a | b 吗",
        ["是", "否"],
        "是",
        None,
    ]
    assert shlex.split(hold["answer_command"])[-4:] == ["--to", "dispatch:ctx_2", "--subject", "DP-7: 是"]
    assert (report["night"], task["state"], task["worktree"]) == ("2026-05-01", "held", ".worktrees/cart")
    assert [report["cost"][key] for key in ("usd", "tokens", "seconds")] == [None, 15_000, 3720]
    assert report["failures"] == [{"task": "ctx_1", "state": "retried", "reason": "23:50 failed"}]
    for form in ("md", "html"):
        assert "须确认" in render_document(report, form).decode()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("：", ":").replace("；", ";"),
        lambda text: re.sub(r" \| (\w+):", r"｜\1：", text).replace("是,否", "是，否"),
        lambda text: (
            text.replace("decision", "Decision").replace("HOLD", "hold").replace("[00:09]", "[0:09]")
        ),
        lambda text: text.replace("HOLD", "HOLD: 须确认") + "\n  \n",
    ],
)
def test_a_log_as_people_save_it_gives_the_same_report(resave):
    assert describe_file(saved(resave(LOG)), None) == describe_file(saved(LOG), None)


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("a stray remark", "does not begin"),
        ("decision | [01:00] | cart | DP-2 | 通过吗 | 选项:是,否 | 裁决:HO", "no 理由"),
        ("decision | [01:00] | cart | DP-2 | 问 | 裁决:是 | 裁决:HOLD | 理由:x", "twice"),
        ("decision | [01:00] | cart | 裁决:是 | 理由:x", "5 fields"),
        ("cost | [25:00] | 累计:1分", "HH:MM"),
    ],
)
def test_a_row_that_cannot_be_read_is_named(row, why):
    report, (problem,) = describe_file(saved(LOG + row), None)
    assert problem.line == 7 and why in problem.what and str(problem) in report["health"]["warnings"]


def test_a_file_with_no_readable_row_is_bad_input():
    assert "UTF-8" in surrogate("report", "--from", saved(LOG, "utf-16"), code=2).stderr


def test_secrets_in_a_skill_log_are_masked():
    token = "ghp_" + "a1" * 15
    assert token not in json.dumps(describe_file(saved(LOG.replace("改哪边", f"use {token}")), None)[0])


def test_a_log_of_several_changes_does_not_guess_the_dispatch():
    report, _ = describe_file(saved(LOG + "progress | [00:12] | other | 停止位置:closing"), None)
    assert "dispatch:<dispatch>" in report["holds"][0]["answer_command"]


def test_our_night_goes_out_as_rows_and_comes_back(home):
    script = busy_night().add(
        ev.Answered(id="uqx-5", answer="revert"), ev.Overturned(id="uqx-1", answer="US")
    )
    ours = script.save(home)
    rows = surrogate("log", "--format", "pipe").stdout
    assert (
        "decision | [23:15] | csv-export | dependency | Use pandas or the csv module? "
        "| 选项:pandas,csv module | 裁决:csv module"
        " | 理由:待复核：The csv module does the job with no new dependency."
        " | 依据:偏好库#1 | 命中条件:— | msg:uqx-2 | 置信:高\n"
    ) in rows
    (back, left_out), (original, _) = describe_file(saved(rows), None), describe_file(ours, None)
    assert not left_out and back["cost"]["tokens"] == original["cost"]["tokens"]
    for part, keys in {
        "decisions": ("task", "question", "tier", "answer", "reason", "status"),
        "holds": ("task", "question", "options", "leaning"),
        "answered": ("task", "answer"),
    }.items():
        assert [[r[key] for key in keys] for r in back[part]] == [
            [r[key] for key in keys] for r in original[part]
        ]


@needs_shared
def test_the_sample_log_loads_whole():
    report, left_out = describe_file(SHARED / "data/skill-files/decisions-2026-09-12.log", None)
    assert (left_out, report["health"]["events"], len(report["decisions"])) == ([], 16, 6)
    assert [hold["leaning"] for hold in report["holds"]] == ["确认归档", "现在合并", "提交并推送"]
