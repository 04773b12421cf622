"""The demo's project, library and mandate."""

from surrogate.core.mandate import Grant, Mandate, TaskSpec

PROJECT = {
    ".gitignore": "__pycache__/\n",
    "CLAUDE.md": "Amounts are whole cents. Tests use unittest.\n",
    "shop/__init__.py": "",
    "shop/invoices.py": """\
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Invoice:
    number: str
    cents: int
    due: date
""",
    "tests/__init__.py": "",
    "tests/test_invoices.py": """\
import unittest
from datetime import date

from shop.invoices import Invoice

SAMPLE = Invoice("A-1", 1250, date(2030, 1, 31))


class InvoiceTest(unittest.TestCase):
    def test_amounts_are_cents(self):
        self.assertEqual(SAMPLE.cents, 1250)
""",
}

LIBRARY = """\
preferences:
  - id: pass-the-clock-in
    situation: Code depends on the current date or time
    prefer: Pass the date in as an argument
    over: [reading the clock inside, patching the clock in tests]
    why: Tests stay plain, and never depend on the day they run.
    confidence: high
"""

GOALS = {
    "csv-export": "Export invoices as CSV",
    "overdue": "List the invoices that are overdue",
    "late-fee": "Work out the fee on a late invoice",
}


def mandate(project: str, *, sandbox: bool) -> Mandate:
    return Mandate(
        notes="Keep the public API as it is.",
        until="1h",
        parallel=3,
        sandbox=sandbox,
        pass_env=("ANTHROPIC_API_KEY",),
        grants=(Grant(about="which library writes the CSV", answer="use the standard library"),),
        tasks=tuple(
            TaskSpec(id=name, project=project, goal=goal, done_when=("python3 -m unittest -q",))
            for name, goal in GOALS.items()
        ),
    )
