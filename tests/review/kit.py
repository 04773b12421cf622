"""A scripted judge, and the replies that it gives as a reviewer."""

import json
import shlex
import sys
from pathlib import Path


class Judge:
    """`ruling` is the source and the answer that it gives to any question. With None it fails on one."""

    def __init__(self, *reviews, criteria=(), ruling=None):
        self.folder = Path("judge").resolve()
        self.folder.mkdir(exist_ok=True)
        script = {"reviews": reviews, "criteria": criteria, "ruling": ruling}
        (self.folder / "script.json").write_text(json.dumps(script))
        argv = [sys.executable, "-SI", str(Path(__file__).with_name("judge.py")), str(self.folder)]
        self.key, self.flag = {"command": argv}, f"command:{shlex.join(argv)}"

    def prompts(self, role):
        return [path.read_text(encoding="utf-8") for path in sorted(self.folder.glob(f"{role}-*"))]


def met(quote, **keys):
    return {"met": True, "evidence": "It is there.", "quote": quote} | keys


UNMET = {"met": False, "evidence": "It is missing."}


def review(*criteria, decisions=(), when=""):
    passed = UNMET not in criteria
    return {"criteria": criteria, "decisions": decisions, "concerns": [], "passed": passed, "when": when}


def decision(question, chosen, other, quote, **keys):
    return {
        "question": question,
        "chosen": chosen,
        "options": [other],
        "quote": quote,
        "point": "approach",
    } | keys


def path_decision(chosen, **keys):
    other = "/_status" if chosen == "/health" else "/health"
    return decision("What is the health check's path?", chosen, other, f"path = {chosen}", **keys)
