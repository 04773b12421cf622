"""Names that follow from a night's id."""

from datetime import date

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def night_tag(night: str) -> str:
    """Three characters for the date, then the night's number on that date if it has one."""
    day, _, number = night.partition(".")
    days = date.fromisoformat(day).toordinal()
    return "".join(_DIGITS[days // 36**place % 36] for place in (2, 1, 0)) + number


def decision_id(night: str, number: int) -> str:
    return f"{night_tag(night)}-{number}"


def belongs_to(decision: str, night: str) -> bool:
    return decision.partition("-")[0] == night_tag(night)


def task_branch(night: str, task: str) -> str:
    return f"night/{night}/{task}"
