"""The team-flow skill's Markdown mandate, as the tree that the same mandate in YAML would give."""

import re
from dataclasses import replace

from surrogate.core.language.restated import beyond_the_seven
from surrogate.core.naming import suggestion
from surrogate.core.text import mentions
from surrogate.store.document import Node, Problems
from surrogate.store.markdown import MarkdownLine, Section, bare, sections
from surrogate.teamflow.markdown.grants import COLUMNS, grants_in, with_remark

GATE, MODE = "架构门状态", "执行模式"
_TASK_KEYS = {"项目空间": "project", "change": "change", "完成标准": "goal", "需求范围": "requirements"}
_LABELS = (*_TASK_KEYS, GATE, MODE)
_REQUIRED = ("项目空间", "change", "完成标准")
_PARTS = ("任务", "逐点授权", "红线")
_GATES = {"已过": "已过", "已通过": "已过", "未过": "未过", "未通过": "未过"}


def skill_mandate(text: str, file: str, problems: Problems) -> Node:
    found = sections(text, file)
    parts, remarks = _parts(found)
    if "任务" not in parts:
        what = "this is not a team-flow mandate: it has no `## 任务` section"
        raise found[0].heading.node().wrong(what, "add that section, or write the mandate in a .yaml file")
    top = parts["任务"].heading
    fields = _fields(parts["任务"], problems)
    _check_title(found, fields, problems)
    task = {key: fields[label].node(name=label) for label, key in _TASK_KEYS.items() if label in fields}
    task["agent"] = top.node("orca", "agent")
    notes = _gate(fields.get(GATE), problems)
    if notes:
        task["architecture_gate"] = fields[GATE].node(_GATES[with_remark(fields[GATE].text)[0]], GATE)
    if line := fields.get(MODE):
        mode, remark = with_remark(line.text)
        if mode not in ("不指定", "未指定", "—", "-"):
            task["execution_mode"] = line.node(mode, MODE)
        notes += [f"{MODE}：{mode}（{remark}）"] if remark else []

    # A row counts wherever it stands, so that a mistyped heading loses none.
    lines = sorted(remarks + _lines(parts, "逐点授权"), key=lambda line: line.number)
    granting = {line.number for line in _lines(parts, "逐点授权") if line.cells or line.bullet}
    rows = [line for line in lines if line.number in granting or _speaks_of_granting(line)]
    taken = {row.number for row in rows}
    notes += [line.text for line in lines if line.number not in taken]
    red_lines = [
        line.node(own, "红线") for line in _lines(parts, "红线") for own in beyond_the_seven(line.text)
    ]
    tree = {
        "catalog": top.node("team-flow", "catalog"),
        "notes": top.node("\n".join(notes), "notes"),
        "red_lines": top.node(red_lines, "红线"),
        "grants": top.node(grants_in(rows, problems), "grants"),
        "tasks": top.node([top.node(task)], "tasks"),
    }
    if any(label not in fields for label in _REQUIRED):
        problems.settle()
    return top.node(tree)


def _parts(found: list[Section]) -> tuple[dict[str, Section], list[MarkdownLine]]:
    """The skill's three sections, and the lines of any other."""
    parts: dict[str, Section] = {}
    others: list[MarkdownLine] = []
    current = None
    for section in found:
        name = next((name for name in _PARTS if name in section.title), None)
        if name and "授权书" not in section.title:
            current = parts.setdefault(name, Section(section.heading, section.level))
        elif current and section.level <= current.level:
            current = None
            others.append(section.heading)
        (current.lines if current else others).extend(section.lines)
    return parts, others


def _lines(parts: dict[str, Section], name: str) -> list[MarkdownLine]:
    return parts[name].lines if name in parts else []


def _speaks_of_granting(line: MarkdownLine) -> bool:
    starts_with_point = re.match(r"(?i)[|｜*\s]*(?:DP-?[\dA]|G[45])", line.text)
    return COLUMNS[0] in line.cells or bool(
        (line.cells or starts_with_point) and mentions(line.text, "代答", "挂起")
    )


def _fields(section: Section, problems: Problems) -> dict[str, MarkdownLine]:
    fields: dict[str, MarkdownLine] = {}
    last = None
    for line in section.lines:
        label, value = line.labelled or ("", "")
        if label in fields:
            what = f"`{label}` is given twice, first on line {fields[label].number}"
            problems.add(line.node().problem(what, "keep one: a mandate of this kind is for one change"))
        elif label in _LABELS:
            fields[last := label] = replace(line, text=value)
        elif last in ("完成标准", "需求范围") and (
            line.indent > fields[last].indent or not (line.bullet or label)
        ):
            fields[last] = replace(fields[last], text=f"{fields[last].text}\n{line.text}".strip())
        else:
            fix = (
                suggestion(label, _LABELS)
                if label
                else f"write `- label：value`, with one of {', '.join(_LABELS)}"
            )
            problems.add(line.node().problem(f"the line {line.shown} cannot be read", fix))
    fields = {label: line for label, line in fields.items() if line.text}
    for label in (label for label in _REQUIRED if label not in fields):
        problems.add(section.heading.node().problem(f"`{label}` is missing", f"add `- {label}：...` here"))
    return fields


def _gate(line: MarkdownLine | None, problems: Problems) -> list[str]:
    if line is None:
        return []
    state, remark = with_remark(line.text)
    if state not in _GATES:
        problems.add(line.node().problem(f"`{GATE}` cannot be {line.shown}", "write 已过 or 未过"))
        return []
    return [f"{GATE}：{_GATES[state]}" + (f"（{remark}）" if remark else "")]


def _check_title(found: list[Section], fields: dict[str, MarkdownLine], problems: Problems) -> None:
    """Last night's file with only one of the two names changed could grant the wrong change."""
    for section in found:
        named = re.search(r"(?i)授权书.{0,60}change\s*[:：]\s*(\S+)", section.title)
        if named and "change" in fields and bare(named[1]) != fields["change"].text:
            what = (
                f"the title names the change {named[1]!r}, but line {fields['change'].number} names another"
            )
            problems.add(section.heading.node().problem(what, "make the two agree"))
