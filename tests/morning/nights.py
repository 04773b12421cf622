"""Nights written event by event, for what a report shows of states that are slow to reach for real."""

from dataclasses import replace
from datetime import datetime, timedelta

from surrogate.core.ids import decision_id, task_branch
from surrogate.core.mandate import Budget, Grant, Mandate, TaskSpec
from surrogate.core.night import events as ev
from surrogate.core.night.fold import fold
from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Question, Ruling, Strike
from surrogate.core.work import CheckRun, Cost, FileChange, Finding, Verdict
from surrogate.store import log

STDLIB = Preference(
    id="stdlib-first",
    situation="A small job could use a new dependency or the standard library",
    prefer="the standard library",
)
PATCH = """diff --git a/src/export.py b/src/export.py
--- /dev/null
+++ b/src/export.py
@@ -0,0 +1,3 @@
+import csv
+def export(rows, file):
+    csv.writer(file).writerows(rows)
"""


def spec(task, **fields):
    return TaskSpec(**{"id": task, "project": "/code/my shop", "goal": f"Work on {task}", **fields})


class Script:
    def __init__(self, *tasks, night="2026-03-14", mandate=None, **opening):
        specs = tuple(spec(task) if isinstance(task, str) else task for task in tasks)
        self.id, self.events, self.asked = night, [], 0
        self.clock = datetime.fromisoformat(f"{night[:10]}T22:30:00+08:00")
        grants = (Grant(about="which date format the export uses", answer="ISO 8601"),)
        self.add(
            ev.NightOpened(
                night=night,
                mandate=Mandate(tasks=specs, grants=grants, **(mandate or {})),
                library=Library(entries=(STDLIB,)),
                bases={task.id: "b" * 40 for task in specs},
                until=self.clock + timedelta(hours=10),
                **opening,
            ),
            ev.Resumed(),
        )

    def add(self, *events):
        for event in events:
            self.events.append(replace(event, seq=len(self.events) + 1, at=self.clock))
        return self

    def wait(self, minutes):
        self.clock += timedelta(minutes=minutes)

    def start(self, task):
        self.add(
            ev.Moved(task=task, to="running"),
            ev.TreeRequested(task=task, worktree=f"/trees/{task}", branch=task_branch(self.id, task)),
            ev.TreeReady(task=task, start="b" * 40),
        )

    def rule(self, task, text, options=(), *, kind="question", findings=(), multiple=False, **ruling):
        self.asked += 1
        name = decision_id(self.id, self.asked)
        question = Question(text=text, options=tuple(options), multiple=multiple)
        ruling = Ruling(**{"reason": "Nothing that you wrote settles it.", **ruling})
        self.add(ev.Ruled(task=task, id=name, question=question, ruling=ruling, kind=kind, findings=findings))
        return name

    def infer(self, task, text="Use pandas or the csv module?", options=("pandas", "csv module"), **ruling):
        usual = {"answer": options[-1], "basis": "preference:stdlib-first", "confidence": "high"}
        usual |= {"point": "dependency", "reason": "The csv module does the job with no new dependency."}
        return self.rule(task, text, options, tier="infer", **usual | ruling)

    def hold(self, task, text, options=(), **ruling):
        name = self.rule(task, text, options, tier="hold", **ruling)
        self.add(ev.Moved(task=task, to="held"))
        return name

    def finish(self, task, state="done", reason="", output="14 passed in 0.31s", patch=PATCH):
        check = CheckRun(
            command="pytest -q", passed=state == "done", passed_on_base=state == "done", output=output
        )
        self.add(
            ev.TurnEnded(task=task, outcome="done", summary="Added the export, with tests."),
            ev.WorkSaved(
                task=task, commit="c" * 40, changes=(FileChange("src/export.py", "added", 3, 0),), patch=patch
            ),
            ev.Verified(
                task=task, verdict=Verdict(commit="c" * 40, result=state, reason=reason, checks=(check,))
            ),
            ev.Moved(task=task, to=state),
        )

    def rest(self):
        return self.add(ev.Rested())

    @property
    def night(self):
        return fold(self.events)

    def save(self, home):
        path = home / "state" / f"decisions-{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        previous = log.NO_LINE_BEFORE
        with path.open("wb") as file:
            for event in self.events:
                line = log.codec(event.type).dump_json(replace(event, prev=previous)) + b"\n"
                previous = log.digest(line)
                file.write(line)
        return path


def busy_night():
    """Something of everything."""
    history = tuple(
        ev.NightCounts(
            night=f"2026-03-{day}",
            decisions=made,
            holds=held,
            overturns=day % 2,
            seconds_waited={"naming": 9000},
        )
        for day, made, held in ((10, 1, 6), (11, 3, 5), (12, 4, 3), (13, 6, 3))
    )
    script = Script(
        spec("csv-export", goal="Add CSV export to the invoices page"),
        spec("refunds", goal="Let a clerk refund part of an invoice"),
        spec("refund-mail", depends_on=("refunds",)),
        *("release", "tidy", "search", "upgrade"),
        mandate={"budget": Budget(usd=20)},
        history=history,
        billing={"claude": "subscription"},
    )
    script.start("csv-export")
    script.start("refunds")
    script.wait(25)
    script.rule(
        "csv-export",
        "Which date format?",
        ["ISO 8601", "US"],
        tier="answer",
        answer="ISO 8601",
        basis="grant:1",
        point="approach",
        reason="The mandate names it.",
    )
    script.wait(20)
    script.infer("csv-export")
    script.add(ev.Noted(task="csv-export", text="Amounts keep two decimals."))
    script.wait(15)
    script.hold(
        "refunds",
        "Should a refund be a negative invoice or a record of its own?",
        ["negative invoice", "own record"],
        point="direction",
        basis="catalog:direction",
        leaning="own record",
        leaning_reason="Totals stay positive.",
        consequences=("No new table, but every total must allow for it.", "One new table and a migration."),
    )
    script.start("release")
    script.wait(30)
    script.add(
        ev.Blocked(task="csv-export", line="push", command="git push origin HEAD", reason="It pushes.")
    )
    script.add(ev.Spent(task="csv-export", cost=Cost(1.84, 912_000), quota=31))
    script.finish("csv-export")
    script.start("tidy")
    script.wait(10)
    script.hold(
        "release",
        "Shall I push the release branch?",
        ["Push it"],
        basis="red-line:push",
        struck=(Strike("Push it", "push"),),
        reason="Every option pushes.",
    )
    script.start("search")
    script.wait(40)
    skipped = Finding(key="k", kind="test skipped", path="tests/test_tax.py", evidence="+@pytest.mark.skip")
    script.hold(
        "tidy", "The work skips a test. Accept it?", ["accept", "revert"], kind="diff", findings=(skipped,)
    )
    script.start("upgrade")
    script.wait(20)
    script.finish(
        "search", "unverified", "pytest fails just as on the base; nothing new fails", "FAILED test_tax"
    )
    script.add(ev.Moved(task="upgrade", to="waiting", cause="transient", reason="the service was overloaded"))
    script.wait(10)
    script.add(ev.Moved(task="upgrade", to="running"), ev.Warned(text="The machine slept for 4 minutes."))
    script.wait(25)
    script.add(ev.Moved(task="upgrade", to="failed", reason="`npm ci` exited with 1"))
    return script.rest()
