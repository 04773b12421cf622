"""`${{ tasks.ID.outputs.NAME }}`, by which a mandate refers to an earlier task's output.

A placeholder is only ever replaced by text, in one pass, so nothing that a worker wrote is evaluated.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

_PART = r"""(?:\.([\w-]+)|\[["']([\w-]+)["']\])"""
_PLACEHOLDER = re.compile(rf"\$\{{\{{\s*tasks{_PART}\.outputs{_PART}\s*\}}\}}")


@dataclass(frozen=True, slots=True)
class Reference:
    task: str
    # None stands for the task's state.
    output: str | None


def _reference(found: re.Match[str]) -> Reference:
    return Reference(found[1] or found[2], found[3] or found[4])


def placeholders(text: str) -> list[Reference]:
    return [_reference(found) for found in _PLACEHOLDER.finditer(text)]


def fill(text: str, value: Callable[[Reference], str | None]) -> str:
    """Replace each placeholder. One that has no value stays as written."""
    return _PLACEHOLDER.sub(lambda found: found[0] if (v := value(_reference(found))) is None else v, text)
