"""A scripted judge for bedtime, and looking at what an evening left."""

import json
import os

from tests.ruling.judges import case_in, reply_to
from tests.support.nights import events
from tests.support.scripted import reviewing

DATES = "Which date format does the export use?"
FORESEEN = [
    {"question": DATES, "options": ["ISO 8601", "The locale's"], "point": "approach"},
    {"question": "Hand-written SQL or the ORM?", "options": ["SQL", "ORM"], "point": "approach"},
    {"question": "Migrate the live invoices?", "options": ["Yes", "No"], "point": "irreversible"},
]
LIBRARY = "preferences:\n  - {id: plain-sql, situation: Queries, prefer: Write the SQL by hand}\n"
UNSAID = {"analysis": "", "pressure": False, "exception": False, "against": [], "declines": False}


def reply(prompt):
    """It answers about dates only from a grant that it is really shown."""
    if "# The task to foresee" in prompt:
        return {"questions": FORESEEN, "deletes": []}
    if "# The goal to draw criteria from" in prompt:
        return {"criteria": [{"text": "There is an export", "quote": "export"}]}
    if reviewed := reviewing(prompt):
        return reviewed
    case = json.dumps(case_in(prompt))
    if "the ORM" in case:
        return UNSAID | json.loads(reply_to(prompt, "SQL"))
    if "grant:1" in case and DATES in case and "ISO 8601" in case:
        return UNSAID | json.loads(reply_to(prompt, "2031-01-31", source="grant:1", quote="ISO 8601"))
    return UNSAID | json.loads(reply_to(prompt, verdict="hold", source=None, reason="Nothing settles it."))


def confirmed():
    return events("night_opened")[0]["mandate"]


def files_in(*folders):
    """All but git's own, lock files, and the record of rehearsals, which is written whole."""
    found = (path for folder in folders for path in folder.rglob("*") if os.path.isfile(path))
    kept = (path for path in found if ".git" not in path.parts and "bedtime." not in path.name)
    return {path: path.read_bytes() for path in kept if path.name != ".lock"}
