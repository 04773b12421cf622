"""When `verify: auto` moves up from the checks to a review."""

import re
from collections.abc import Sequence

from surrogate.verify.edits import Edit, is_prose, is_test, listed

MOST_LINES = 400
MOST_FILES = 20

_GENERATED = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|\.sum|\.snap|\.min\.\w+|\.svg)$")
_RISKY = re.compile(
    r"(?i)(?:^|/)(?:migrations?/|migrate/|alembic/|\.github/workflows/|\.gitlab-ci\.yml$|terraform/|[^/]*\.tf$"
    r"|(?:o?auth|authn|authz|authentication|authorization|security|crypto|permissions)[/.])"
)
_PUBLIC = re.compile(r"(?:async )?def [a-z]|class [A-Z]|export |pub |public |func (?:\(.*?\) )?[A-Z]")


def why_review_is_due(edits: Sequence[Edit]) -> str | None:
    product = [edit for edit in _product(edits) if not _GENERATED.search(edit.path)]
    if risky := [edit.path for edit in product if _RISKY.search(edit.path)]:
        return f"the change is risky ({listed(risky, 3)})"
    lines = sum(len(edit.added()) + len(edit.removed()) for edit in product)
    if lines > MOST_LINES or len(product) > MOST_FILES:
        return f"the change is large ({lines} lines of code in {len(product)} files)"
    return None


def changes_public_names(edits: Sequence[Edit]) -> bool:
    return any(_PUBLIC.match(line) for edit in _product(edits) for line in edit.removed())


def _product(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if not is_test(edit.path) and not is_prose(edit.path)]
