"""Which changes are too large or too risky to be `done` on a night that has no reviewer."""

import re
from collections.abc import Sequence

from surrogate.core.diff import is_generated
from surrogate.verify.edits import Edit, is_prose, is_test, listed

MOST_LINES = 400
MOST_FILES = 20

_RISKY = re.compile(
    r"(?i)(?:^|/)(?:migrations?/|migrate/|alembic/|\.github/workflows/|\.gitlab-ci\.yml$|terraform/|[^/]*\.tf$"
    r"|(?:o?auth|authn|authz|authentication|authorization|security|crypto|permissions)[/.])"
)


def why_review_is_due(edits: Sequence[Edit]) -> str | None:
    product = [edit for edit in _product(edits) if not is_generated(edit.path)]
    if risky := [edit.path for edit in product if _RISKY.search(edit.path)]:
        return f"the change is risky ({listed(risky, 3)})"
    lines = sum(len(edit.added()) + len(edit.removed()) for edit in product)
    if lines > MOST_LINES or len(product) > MOST_FILES:
        return f"the change is large ({lines} lines of code in {len(product)} files)"
    return None


def _product(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if not is_test(edit.path) and not is_prose(edit.path)]
