"""Mornings written straight into logs, and a command judge whose replies a test sets."""

import json
import shlex
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

from click.testing import CliRunner

from surrogate.cli.main import cli
from surrogate.core.ids import decision_id
from surrogate.core.mandate import Command, Mandate, TaskSpec
from surrogate.core.night import events as ev
from surrogate.core.question import Question, Ruling
from surrogate.store.home import Home
from surrogate.store.journal import create_log, open_journal
from surrogate.store.library import load_library
from tests.support.cli import surrogate

HTTP = Question(text="Which client should fetch the rates?", options=("requests", "httpx"))
RULE = {"situation": "Choosing an HTTP client", "prefer": "Use httpx"}
ACCEPT = {"reason": "Fair.", "supported_by": [1, 2, 3], "verdict": "accept", "confidence": "high"}
HOLD = {"point": "dependency", "verdict": "hold"}


def said(*args, code=0):
    """The command in this process, which spares a test the start of one Python for each."""
    done = CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def prefs(*args, **options):
    return said("prefs", *args, **options)


def listed(what="list", *more):
    return json.loads(
        CliRunner().invoke(cli, ["prefs", what, "--json", *more], catch_exceptions=False).stdout
    )


def held(question, answer, **ruling):
    return question, Ruling(tier="hold", reason="Held.", **ruling), ev.Answered, answer


def inferred(question, answer, entry, overturned_to=None, act=ev.Confirmed):
    ruling = Ruling(tier="infer", reason="It follows.", answer=answer, basis=f"preference:{entry}")
    return question, ruling, ev.Overturned if overturned_to else act, overturned_to


def morning(*decisions, project="/code/shop", **keys):
    """Log a night with one task for each decision, and what the user made of it. Gives their ids."""
    home = Home.locate()
    day = date(2026, 3, 1) + timedelta(days=len(home.nights()))
    tasks = tuple(TaskSpec(id=f"t{n}", project=str(project), goal="Work") for n in range(len(decisions)))
    opened = ev.NightOpened(
        night=day.isoformat(),
        mandate=Mandate(tasks=tasks, **{"judge": "none"} | keys),
        library=load_library(home),
        bases={},
        until=datetime.now().astimezone(),
    )
    night = create_log(home, opened, "", set())
    ids = [decision_id(night, n + 1) for n in range(len(decisions))]
    with open_journal(home, night, patience=0) as journal:
        for task, name, (question, ruling, act, answer) in zip(tasks, ids, decisions, strict=True):
            journal.write(ev.Ruled(task=task.id, id=name, question=question, ruling=ruling))
            if act:
                journal.write(
                    act(task=task.id, id=name, actor="user", **({"answer": answer} if answer else {}))
                )
    return ids


def write_library(home, text):
    Home(home).create()
    (path := home / "preferences" / "mine.yaml").write_bytes(text.encode())
    return path


class Judge:
    """A real program. It replies by the kind of prompt, and fails on a kind that it has no reply for."""

    SCRIPT = """
import json, sys
prompt = sys.stdin.read()
with open(sys.argv[1] + ".log", "a") as log:
    log.write(json.dumps(prompt) + "\\n")
kinds = {"A developer": "word", "You check": "critic", "You look after": "propose", "You stand in": "ruling"}
reply = json.load(open(sys.argv[1]))[next(kind for start, kind in kinds.items() if prompt.startswith(start))]
if isinstance(reply, dict) and "pick" in reply:
    options = json.loads(prompt.rpartition("# The case")[2].split("\\n")[2])["options"]
    reply["choice"] = [option["number"] for option in options if option["text"] == reply["pick"]]
print(reply if isinstance(reply, str) else json.dumps(reply))
"""

    def __init__(self, **replies):
        self._file = Path("replies.json").resolve()
        self._file.write_text(json.dumps(replies))
        self._log = Path(f"{self._file}.log")
        self._log.write_text("")
        self.command = Command(command=(sys.executable, "-IS", "-c", self.SCRIPT, str(self._file)))
        self.flag = f"--judge=command:{shlex.join(self.command.command)}"

    def prompts(self, start=""):
        return [p for p in map(json.loads, self._log.read_text().splitlines()) if p.startswith(start)]


def answering(entry, quote, pick):
    reply = {"point": "dependency", "verdict": "answer", "confidence": "high"}
    return reply | {"source": f"preference:{entry}", "quote": quote, "pick": pick}


def proposing(*proposals):
    common = {"reason": "You keep choosing it.", "evidence": [1, 2, 3], "action": "add", "confidence": "high"}
    return {"proposals": [common | proposal for proposal in proposals]}


def decide(question, *flags):
    row = {"id": 1, "question": question.text, "options": question.options}
    return json.loads(surrogate("decide", *flags or ["--judge=none"], input=json.dumps(row)).stdout)
