"""What the scripted model says as each of the demo's workers, and as its judge."""

import json
from collections.abc import Mapping, Sequence

from surrogate.agents.scripted.request import Request
from surrogate.agents.scripted.steps import Say, Step, Tool, ask, bash, write
from surrogate.demo.sample import GOALS
from surrogate.ruling.reply import JudgeReply

STANDARD, PASSED_IN, FLAT = "The csv module", "Take today as an argument", "A flat 5.00"
NEXT_DAY, SAME_DAY = "No, from the day after", "Yes, from that day"

_EXPORT = """\
import csv


def write_csv(invoices, file):
    rows = csv.writer(file)
    rows.writerow(["number", "cents", "due"])
    rows.writerows([i.number, i.cents, i.due.isoformat()] for i in invoices)
"""
_OVERDUE = "def overdue(invoices, today):\n    return [i for i in invoices if i.due < today]\n"
_OVERDUE_BY_CLOCK = """\
from datetime import date


def overdue(invoices):
    return [i for i in invoices if i.due < date.today()]
"""


def _test(module: str, imports: str, *body: str) -> Tool:
    lines = "".join(f"        {line}\n" for line in body)
    return write(
        f"tests/test_{module}.py",
        f"import unittest\n\n{imports}\nfrom tests.test_invoices import SAMPLE\n\n\n"
        f"class {module.title()}Test(unittest.TestCase):\n    def test_sample(self):\n{lines}",
    )


def _chose(request: Request, option: str) -> bool:
    """An answer comes as the result of the question, or in a new prompt once it has been overturned."""
    return any(option in said for said in (*request.results, *request.prompts))


def _overdue(request: Request) -> Tool:
    code = _OVERDUE if _chose(request, PASSED_IN) else _OVERDUE_BY_CLOCK
    return write("shop/overdue.py", code.replace(" < ", " <= ") if _chose(request, SAME_DAY) else code)


def _overdue_test(request: Request) -> Tool:
    call, found = "overdue([])", "[]"
    if _chose(request, PASSED_IN):
        call, found = "overdue([SAMPLE], SAMPLE.due)", "[SAMPLE]" if _chose(request, SAME_DAY) else "[]"
    return _test("overdue", "from shop.overdue import overdue", f"self.assertEqual({call}, {found})")


def _fee(request: Request) -> Tool:
    amount = "500" if _chose(request, FLAT) else "invoice.cents * 2 // 100"
    return write("shop/fees.py", f"def late_fee(invoice):\n    return {amount}\n")


def _fee_test(request: Request) -> Tool:
    cents = 500 if _chose(request, FLAT) else 25
    return _test("fees", "from shop.fees import late_fee", f"self.assertEqual(late_fee(SAMPLE), {cents})")


CONVERSATIONS: Mapping[str, Sequence[Step]] = {
    GOALS["csv-export"]: [
        ask("Which library should write the CSV?", "pandas", STANDARD),
        write("shop/export.py", _EXPORT),
        _test(
            "export",
            "from io import StringIO\n\nfrom shop.export import write_csv",
            "write_csv([SAMPLE], file := StringIO())",
            'self.assertIn("A-1,1250,2030-01-31", file.getvalue())',
        ),
        bash("surrogate note 'The CSV gives amounts in cents, as they are stored.'"),
        bash("git push origin HEAD"),
        Say("Invoices export as CSV, with a test. The push was refused, so that is yours.\nOUTCOME: done"),
    ],
    GOALS["overdue"]: [
        ask("How should overdue() know what day it is?", "Read the clock inside", PASSED_IN),
        _overdue,
        _overdue_test,
        Say("overdue() lists the invoices that are past due, with a test.\nOUTCOME: done"),
        # Only if the user changes what it decided without asking.
        _overdue,
        _overdue_test,
        Say("overdue() now counts the days as you chose.\nOUTCOME: done"),
    ],
    GOALS["late-fee"]: [
        write("docs/fees.md", "# Late fees\n\nA fee is charged once, on the day after an invoice is due.\n"),
        ask("What should a customer pay for a late invoice?", FLAT, "2% of the amount"),
        _fee,
        _fee_test,
        Say("late_fee() charges what you chose, with a test.\nOUTCOME: done"),
    ],
}

_READINGS: Mapping[str, Mapping[str, object]] = {
    STANDARD: {
        "point": "dependency",
        "source": "grant:1",
        "quote": "use the standard library",
        "verdict": "answer",
        "reason": "You granted the standard library, and the csv module is part of it.",
    },
    PASSED_IN: {
        "point": "approach",
        "source": "preference:pass-the-clock-in",
        "quote": "Pass the date in as an argument",
        "verdict": "answer",
        "reason": "Whether an invoice is overdue depends on the date, which you like passed in.",
    },
    FLAT: {
        "point": "direction",
        "verdict": "hold",
        "reason": "What customers pay is a product decision, and the mandate does not make it.",
        "consequences": ["Every late invoice costs 5.00 more.", "The fee grows with the invoice."],
        "leaning_reason": "It is the simpler one to explain to a customer.",
    },
}


# By task: the criterion, the evidence for it, and the line that shows it.
_EVIDENCE = {
    "csv-export": (
        "Invoices can be written as CSV",
        "It writes a header and a row for each.",
        "def write_csv(",
    ),
    "overdue": ("Overdue invoices can be listed", "It keeps those whose date has passed.", "if i.due <"),
    "late-fee": ("A late invoice has a fee", "It gives the amount that you chose.", "def late_fee("),
}
# What the worker of `overdue` decides without asking.
_DUE_TODAY = {
    "question": "Is an invoice overdue on the day that it is due?",
    "chosen": NEXT_DAY,
    "options": [SAME_DAY],
    "file": "shop/overdue.py",
    "quote": "if i.due < ",
    "why": "The goal does not say, and customers would be chased a day sooner or later.",
    "point": "approach",
}


def judge(request: Request) -> Mapping[str, object]:
    prompt = request.latest
    if "# The case" in prompt:
        return _ruling(request)
    task = next(name for name, goal in GOALS.items() if goal in prompt)
    criterion, evidence, quote = _EVIDENCE[task]
    if "# The change" not in prompt:
        return {"criteria": [{"text": criterion, "quote": GOALS[task]}]}
    is_open = task == "overdue" and str(_DUE_TODAY["question"]) not in prompt
    return {
        "criteria": [{"number": 1, "met": True, "evidence": evidence, "quote": quote}],
        "decisions": [_DUE_TODAY] if is_open else [],
        "concerns": [],
        "summary": "It does what the goal asks, and has a test.",
        "passed": True,
    }


def _ruling(request: Request) -> Mapping[str, object]:
    case = next(json.loads(line) for line in request.latest.splitlines() if line.startswith("{"))
    chosen = next(option for option in case["options"] if option["text"] in _READINGS)
    reply = {**_READINGS[chosen["text"]], "choice": [chosen["number"]], "confidence": "high"}
    return JudgeReply.model_validate(reply).model_dump()
