"""One run of learning: propose, criticise, gate, and apply what may be applied without asking."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from surrogate.agents.asking import ModelClient
from surrogate.agents.model import Model
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Confidence, Library
from surrogate.core.text import head
from surrogate.core.work import Cost
from surrogate.learning import proposals
from surrogate.learning.asking import Adviser, NoAdvice
from surrogate.learning.gate import Gate
from surrogate.learning.library_editor import LibraryEditor, edit_library
from surrogate.learning.notebook import LearningNotebook, Proposal
from surrogate.learning.patterns import counted_proposals
from surrogate.learning.proposer import propose
from surrogate.learning.signals import Signal
from surrogate.learning.unasked import why_it_must_ask
from surrogate.learning.wording import likeness, tidy
from surrogate.ruling.cases import past_answers
from surrogate.store.home import Home
from surrogate.store.overlay import key_of
from surrogate.store.settings import load_settings

BATCH = 80
MOST_CHECKED = 20
NEIGHBOURS = 15
_RISING: tuple[Confidence, ...] = ("low", "medium", "high")


@dataclass
class Lesson:
    """What one run did."""

    checked: list[Proposal] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    cost: Cost = field(default_factory=Cost)


def batches(signals: Sequence[Signal], considered: set[str]) -> list[list[Signal]]:
    """The new signals. Spare room goes to the latest old ones, so that a repeat can be seen."""
    new = [signal for signal in signals if signal.id not in considered]
    old = [signal for signal in signals if signal.id in considered]
    parts = [new[start : start + BATCH] for start in range(0, len(new), BATCH)]
    return [[*old[max(0, len(old) - BATCH + len(part)) :], *part] for part in parts]


class Learner:
    def __init__(self, home: Home, notebook: LearningNotebook, mandate: Mandate, model: Model | None) -> None:
        self._home, self._notebook = home, notebook
        self._unasked = load_settings(home).learn_without_asking
        self._adviser = model and Adviser(ModelClient(model, mandate.limits), "learning")
        self._gate = Gate(mandate, model, past_answers(home), Cost())
        self._lesson = Lesson()

    async def learn(self, signals: Sequence[Signal], only_counted: Sequence[Signal] = ()) -> Lesson:
        """`only_counted` are never shown to the model. The notebook is saved after each paid step."""
        notebook, editor = self._notebook, LibraryEditor(self._home)
        proposals.refresh(notebook, editor)
        if adviser := self._adviser:
            await asyncio.gather(
                *(self._propose(adviser, editor, batch) for batch in batches(signals, notebook.considered))
            )
        worded = {e.id for p in notebook.in_state("new", "waiting") if p.by_model for e in p.evidence}
        for proposal in counted_proposals(editor.library, [*only_counted, *signals]):
            if not worded & {item.id for item in proposal.evidence}:
                proposals.enter(notebook, editor, proposal)
        due = [p for p in notebook.in_state("new", "waiting") if p.state == "new" or self._is_free(p, editor)]
        for proposal in sorted(due, key=lambda p: -len(p.evidence))[: MOST_CHECKED if adviser else None]:
            await self._check(proposal)
            notebook.save(self._home)
        notebook.save(self._home)
        self._lesson.cost = self._gate.cost + (adviser.client.cost if adviser else Cost())
        return self._lesson

    async def _propose(self, adviser: Adviser, editor: LibraryEditor, batch: list[Signal]) -> None:
        notebook = self._notebook
        try:
            made = await propose(adviser, editor.library, batch, notebook.proposals)
        except NoAdvice as error:
            self._lesson.failures.append(str(error))
            return
        entered = [proposal for proposal in made if proposals.enter(notebook, editor, proposal)]
        self._lesson.checked += [proposal for proposal in entered if proposal.state == "refused"]
        notebook.considered |= {signal.id for signal in batch}
        notebook.save(self._home)

    async def _check(self, proposal: Proposal) -> None:
        editor = LibraryEditor(self._home)
        proposals.refresh(self._notebook, editor)
        if proposal.by_model and self._adviser is None:
            # With no judge the gate could not try a rule, so it would pass whatever it said.
            return
        self._lesson.checked.append(proposal)
        if proposal.state == "new" and proposal.by_model and self._adviser:
            try:
                await self._criticise(self._adviser, proposal, editor.library)
            except NoAdvice as error:
                self._lesson.failures.append(str(error))
                return
        if proposal.state not in ("new", "waiting"):
            return
        proposal.settle(*await self._gate.verdict(editor.library, proposal))
        if proposal.state == "new":
            self._lesson.failures.append("the judge failed while your past answers were replayed")
        elif proposal.state == "waiting" and self._unasked:
            self._apply_unasked(proposal, editor.library)

    async def _criticise(self, adviser: Adviser, proposal: Proposal, library: Library) -> None:
        about = " ".join(f"{e.situation} {e.prefer}" for e in (proposal.before, proposal.after) if e)
        others = [
            entry
            for entry in library.entries
            if entry.is_rule and key_of(entry) != proposal.key and entry.project in (None, proposal.key[0])
        ]
        others.sort(key=lambda entry: -likeness(about, f"{entry.situation} {entry.prefer}"))
        criticism = await adviser.criticise(
            proposal.action, proposal.before, proposal.after, proposal.evidence, others[:NEIGHBOURS]
        )
        supporting = tuple(e for n, e in enumerate(proposal.evidence, 1) if n in criticism.supported_by)
        remark = f"The critic: {head(tidy(criticism.reason), 300)}"
        if criticism.verdict == "reject":
            proposal.settle("refused", remark)
        elif criticism.verdict == "park" or (proposal.evidence and not supporting):
            proposal.settle("parked", remark)
        else:
            if proposal.action == "add" and proposal.after and supporting != proposal.evidence:
                # The question that it remembers may be among what the critic struck out.
                proposal.after = replace(proposal.after, remembered=None)
            proposal.evidence = supporting
            proposal.confidence = min(proposal.confidence, criticism.confidence, key=_RISING.index)

    def _is_free(self, proposal: Proposal, editor: LibraryEditor) -> bool:
        return self._unasked and not why_it_must_ask(proposal, editor, datetime.now().astimezone())

    def _apply_unasked(self, proposal: Proposal, gated: Library) -> None:
        with edit_library(self._home) as editor:
            why = why_it_must_ask(proposal, editor, datetime.now().astimezone())
            if editor.library != gated or editor.overlay.is_frozen(proposal.key):
                why = "the library was changed or frozen while it was checked"
            if why:
                proposal.remark += f" It needs your yes, as {why}."
            else:
                proposals.apply(self._notebook, editor, proposal, unasked=True)
