"""Claude Code's two ways of asking the user, as questions to rule on."""

from collections.abc import Mapping, Sequence
from typing import Any

from surrogate.core.question import Answer, Question, spoken
from surrogate.core.rules.catalog import TEAM_FLOW
from surrogate.core.text import folded

ASK, PLAN = "AskUserQuestion", "ExitPlanMode"
APPROVE, REJECT = "Approve the plan", "Reject the plan"
_APPROVALS = {folded(word) for word in (APPROVE, "approve", "approved", "yes", "ok", "批准", "同意")}


def asked(tool: str, tool_input: Mapping[str, Any]) -> list[Question]:
    """Empty for a plan that was never written down."""
    if tool == PLAN:
        plan = tool_input.get("plan", "").strip()
        return [Question(text=plan, options=(APPROVE, REJECT), form="plan")] if plan else []
    return [_question(each) for each in tool_input["questions"]]


def answered(tool_input: Mapping[str, Any], answers: Sequence[Answer]) -> dict[str, Any]:
    """The model can fill in `answers` and `annotations` itself, so only its questions are kept."""
    questions = tool_input["questions"]
    pairs = zip(questions, answers, strict=True)
    return {"questions": questions, "answers": {each["question"]: spoken(answer) for each, answer in pairs}}


def approves(answer: Answer) -> bool:
    return folded(spoken(answer)).rstrip(".!。") in _APPROVALS


def _question(fields: Mapping[str, Any]) -> Question:
    options = fields.get("options", ())
    details = tuple(option.get("description", "") for option in options)
    # The tool has no field for a point, so the brief asks for it in the header. Other headers are titles.
    point = TEAM_FLOW.find(fields.get("header"))
    return Question(
        text=fields["question"],
        point=point.name if point else None,
        options=tuple(option["label"] for option in options),
        multiple=bool(fields.get("multiSelect")),
        details=details if any(details) else (),
    )
