"""The text of a pull request for taken work: each task's goal, criteria and decisions, and the checks."""

from collections.abc import Iterator, Sequence

from surrogate.core.night.state import Decision, Task
from surrogate.core.question import spoken
from surrogate.core.text import one_line
from surrogate.report.escaping import code_block, markdown, with_code
from surrogate.report.tasks import reason
from surrogate.report.unasked import criteria_of

LONGEST_TITLE = 100


def pull_request(tasks: Sequence[Task], messages: Sequence[str], checks: Sequence[str]) -> tuple[str, str]:
    """Its title, made from the commits' messages, and its Markdown."""
    subjects = [one_line(message.partition("\n")[0]) for message in messages] or [tasks[0].id]
    title = "; ".join(subjects)
    if len(title) > LONGEST_TITLE:
        title = subjects[0] + f", and {len(subjects) - 1} more" * (len(subjects) > 1)
    blocks = [block for task in tasks for block in _task(task)]
    blocks += ["## Checks", "\n".join(f"- {with_code(line.partition(chr(10))[0])}" for line in checks)]
    return title, "\n\n".join(blocks) + "\n"


def _task(task: Task) -> Iterator[str]:
    goal = task.spec.goal.strip()
    yield f"## {markdown(task.id)}"
    yield f"**Goal**\n\n{code_block(goal)}" if "\n" in goal else f"**Goal:** {markdown(goal)}"
    if task.state != "done":
        yield f"**Not verified:** {with_code(reason(task))}"
    if task.summary:
        yield code_block(task.summary)
    yield "**Criteria**"
    yield "\n".join(
        f"- [{'x' if each['met'] else ' '}] {markdown(each['text'])}"
        + f" — {markdown(each['evidence'] or 'not reviewed')}"
        for each in criteria_of(task)
    )
    decided = [_decision(d) for d in task.decisions if d.kind in ("question", "decision") and not d.void]
    decided += [f"- Assumed: {markdown(note)}" for note in task.notes]
    yield "**Decisions**\n\n" + "\n".join(decided) if decided else "**Decisions:** none were recorded."


def _decision(decision: Decision) -> str:
    built = decision.unasked.chosen if decision.unasked else None
    answer = spoken(decision.user_answer or built or decision.answer or "")
    if decision.is_settled_by_user:
        who = "the author's decision"
    elif decision.awaits_review:
        who = "not reviewed by the author"
    else:
        who = "from the author's standing instructions"
    return f"- {markdown(decision.question.text)} **{markdown(answer)}** ({who})"
