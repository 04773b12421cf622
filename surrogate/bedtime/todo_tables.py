"""The tables of a to-do list. A row of a table of tasks becomes a list item, on the same line."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from surrogate.core.text import folded
from surrogate.store.markdown import bare

_TASK = (
    "task",
    "tasks",
    "todo",
    "to do",
    "to-do",
    "action",
    "action item",
    "任务",
    "待办",
    "事项",
    "待办事项",
)
# These head the tasks only in a table that also has their state.
_MAYBE_TASK = (
    "title",
    "item",
    "feature",
    "issue",
    "what",
    "description",
    "summary",
    "标题",
    "内容",
    "描述",
    "功能",
)
_STATE = ("status", "state", "done", "done?", "progress", "状态", "进度", "完成")
_NUMBER = ("#", "id", "no", "no.", "序号", "编号", "")
_OPEN = (
    *("", "todo", "to do", "to-do", "open", "new", "pending", "planned", "ready", "not started", "no", "-"),
    *("in progress", "doing", "wip", "[ ]", "☐", "⬜", "待办", "待处理", "未开始", "未完成", "进行中", "否"),
)
_DONE = (
    *("done", "complete", "completed", "closed", "shipped", "fixed", "merged", "yes", "x", "[x]"),
    *("cancelled", "canceled", "✅", "✔", "✓", "☑", "已完成", "完成", "已取消", "是"),
)


def tables_as_items(text: str) -> tuple[str, list[int]]:
    """The text, and the first lines of the tables that have no column of tasks, which stay as they are."""
    rows, unread = text.split("\n"), []
    for table in SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)).children:
        if table.type != "table" or not table.map:
            continue
        first, (header, *body) = table.map[0], _cells(table)
        names = [folded(name) for name in header]
        state = next((at for at, name in enumerate(names) if name in _STATE), None)
        heads = (*_TASK, *(_MAYBE_TASK if state is not None else ()))
        task = next((names.index(name) for name in heads if name in names), None)
        if task is None:
            unread.append(first + 1)
            continue
        for number, cells in enumerate(body, first + 2):
            # A line with no bar, straight under a table, is a row to Markdown but not to its writer.
            if "|" in rows[number]:
                others = (
                    at for at, name in enumerate(names) if at not in (task, state) and name not in _NUMBER
                )
                more = "; ".join(f"{header[at]}: {cells[at]}" for at in others if cells[at].strip("-— "))
                box = "x" if cells[task].startswith("~~") else _box("" if state is None else cells[state])
                rows[number] = f"- [{box}] {cells[task]}{f' ({more})' * bool(more)}" if cells[task] else ""
        rows[first : first + 2] = ["", ""]
    return "\n".join(rows), unread


def _cells(table: SyntaxTreeNode) -> Iterator[list[str]]:
    for row in (node for node in table.walk() if node.type == "tr"):
        yield [bare(cell.children[0].content) for cell in row.children]


def _box(state: str) -> str:
    """A state that is neither open nor done, such as `blocked`, gets a box that leaves its task out."""
    whole = folded(state).replace("\ufe0f", "")
    words = " ".join("".join(sign if sign.isalpha() else " " for sign in whole).split())
    said = (whole, words) if words else (whole,)
    return "x" if set(said) & set(_DONE) else " " if set(said) & set(_OPEN) else "?"
