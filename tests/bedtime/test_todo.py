import pytest

from surrogate.bedtime.todo import read_todo
from surrogate.core.errors import BadInput


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "todo.md").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_todo(tmp_path / "todo.md")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Add export\n- [x] Old\n- [ ] 修复登录",
        "\ufeff# TODO\r\n\r\n* [ ] Add export\r\n\r\n* [X] Old\r\n * [ ] 修复登录\r\n",
        "-[] Add export\n-[ x ] Old\n-[ ]修复登录\n- [ ]\n",
        "[ ] Add export\n[-] Dropped\n[/] 修复登录",
        "1. Add export\n2. ~~Old~~ since May\n3) 修复登录\n4. Older (done)\n5. DONE: oldest",
        "今晚任务：\n1、Add export\n2、旧的（已完成）\n（3）修复登录\n",
        "#待办\n一、Add export\n二、修复登录\n##已完成\n一、旧的",
        "☐ Add export\n✅ Old\n【 】修复登录\n【√】旧的",
        "• Add export\n• Old ✅ 2031-01-30\n•\u3000修复登录",
        "TODO\nAdd export\n\n修复登录\nDone:\nOld",
        "## [ ] Add export\n## [x] Old\n\nIts story.\n- [ ] its rest\n## [ ] 修复登录",
        "TODO: Add export\nTODO：修复登录",
        "Tonight\n=======\n+ **Add export**\n+ 修复登录\n\n**Later**\n+ Rewrite",
        "---\ntags:\n  - work\n---\n<!--\n- No\n-->\n- Add export <!-- a -->\n- 修复登录\n- Add export",
        "## 🔥 Today\n- [ ] Add export\n## ✅ Done (3)\n### 5\n- Old\n## Next\n\t- [ ] 修复登录",
    ],
)
def test_the_ways_of_writing_one_list(read, text):
    todo = read(text)
    assert todo.goals == ("Add export", "修复登录") and not todo.notes


def test_what_stands_under_an_item_belongs_to_it(read):
    text = "## Invoices\n- [ ] Add export\n  - [x] header\n  - [ ] rows\n\n"
    text += "  ```sh\n# a comment\n- no task\n  ```\n"
    first, second = read(text + "- Login:\n    - [ ] Fix the [link](x)\n- [x] Old\n  - [ ] its rest\n").goals
    assert all(words in first for words in ("[x] header", "[ ] rows", "- no task", "Listed under: Invoices"))
    assert second == "Fix the [link](x)\n(Listed under: Invoices > Login)"


def test_nothing_is_dropped_in_silence(read):
    todo = read(
        "Keep the API.\n\n- [ ] Add export\n- a thought\n- [?] Perhaps\n"
        "## Notes\n- Small commits\n## Later\n- [ ] All"
    )
    assert todo.goals == ("Add export",) and todo.notes == "Keep the API.\n- Small commits"
    assert todo.left_out == ("line 4: a thought", "line 5: Perhaps", "line 9: All")


@pytest.mark.parametrize(
    "goal", ["Done button is grey", "[docs](x) need work", "完成登录页", "1.5 release notes"]
)
def test_words_that_only_look_like_marks(read, goal):
    assert read(f"- {goal}\n").goals == (goal,)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- [x] Old\n", "no open task"),
        ("| Name | Size |\n|---|---|\n| A | 3 |\n", "a table"),
        ("- A\n```\n- B\n", "todo.md:2: this code block is never closed"),
        ("- A\n<!-- B\n- C\n", "todo.md:2: this `<!--`"),
        ("- 项目空间：/shop\n", "--mandate"),
        ("- 修复登录".encode("gbk"), "UTF-8"),
        ("".join(f"- Task {n}\n" for n in range(1001)), "more than 1000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(read, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)


def test_the_rows_of_a_table_are_tasks_and_what_is_not_read_is_named(tmp_path):
    (path := tmp_path / "TASKS.md").write_bytes(
        "\ufeff## Billing\n\n| # | **Task** | Status | Notes |\n|---|---|---|---|\n"
        "| 1 | Add a refund form | ⬜ TODO | like `a\\|b` |\n| 2 | Round fees | ✅ Done | |\n"
        "| 3 | Export | Blocked | |\n\n序号 | 任务\n-|-\n1 | 添加导出\n\n"
        "| Plan | Price |\n|-|-|\n| Pro | 5 |\n\n## In sum\n\n- **2 tasks** in one area\n".replace(
            "\n", "\r\n"
        ).encode()
    )
    todo = read_todo(path)
    assert [goal.partition("\n")[0] for goal in todo.goals] == [
        "Add a refund form (Notes: like `a|b`)",
        "添加导出",
    ]
    assert [item.partition(":")[0] for item in todo.left_out] == ["line 7", "line 13", "line 19"]
    assert "| Pro | 5 |" in todo.notes
