"""A proposal's life: entered once, kept up to date, and applied only to the entry that it was made for."""

from dataclasses import replace

from surrogate.core.errors import BadInput, Problem
from surrogate.learning.library_editor import LibraryEditor
from surrogate.learning.notebook import LearningNotebook, Proposal
from surrogate.learning.remember import new_id
from surrogate.learning.wording import likeness
from surrogate.store.overlay import OverlayStep, key_of

# The share of their words from which two rules count as one.
ALIKE = 0.7


def enter(notebook: LearningNotebook, editor: LibraryEditor, proposal: Proposal) -> bool:
    """False if it was made before. An open one then gains the evidence, and a declined one stays declined."""
    if editor.overlay.is_frozen(proposal.key) or any(_same(proposal, step) for step in _taken_back(editor)):
        return False
    for old in notebook.proposals:
        if old.state == "applied" or not _same(proposal, old):
            continue
        more = tuple(item for item in proposal.evidence if item not in old.evidence)
        # The critic's or the gate's no was to that evidence and wording. Only the user's is for good.
        if old.state == "refused" and more:
            continue
        if old.state in ("rejected", "refused"):
            return False
        if old.starts_from(proposal.before):
            if more and proposal.state == "new":
                old.evidence, old.confidence = old.evidence + more, proposal.confidence
                old.settle("new")
            return False
    if proposal.after and not proposal.after.id:
        taken = editor.taken_ids() | {old.key[1] for old in notebook.proposals}
        proposal.after = replace(proposal.after, id=new_id(proposal.after, taken))
        proposal.key = key_of(proposal.after)
    proposal.number = len(notebook.proposals) + 1
    notebook.proposals.append(proposal)
    return True


def _taken_back(editor: LibraryEditor) -> list[OverlayStep]:
    """Changes that the user rolled back, and learned entries that they retired."""
    steps = editor.overlay.steps
    undone = {step.undoes for step in steps}
    retired = {key for key, step in editor.overlay.in_force(editor.own).items() if step.after is None}
    return [s for s in steps if s.number in undone or (s.action == "add" and s.key in retired)]


def _same(new: Proposal, old: Proposal | OverlayStep) -> bool:
    """Whether it is the old change, though a model may word it anew."""
    if new.action != old.action or (new.action != "add" and new.key != old.key):
        return False
    ours, theirs = new.after, old.after
    if ours is None or theirs is None or new.action == "confidence":
        return (ours and ours.confidence) == (theirs and theirs.confidence)
    # One message may hold two wishes, so the same evidence alone makes no two open proposals one.
    declined = isinstance(old, OverlayStep) or old.state == "rejected"
    if declined and new.evidence and {item.id for item in new.evidence} <= {item.id for item in old.evidence}:
        return True
    if ours.project and theirs.project and ours.project != theirs.project:
        return False
    if not (ours.is_rule and theirs.is_rule):
        return ours.remembered == (theirs.remembered and replace(theirs.remembered, only=not ours.is_rule))
    pairs = [(ours.situation, theirs.situation), (ours.prefer, theirs.prefer), (ours.unless, theirs.unless)]
    return all(one == other or likeness(one or "", other or "") >= ALIKE for one, other in pairs)


def refresh(notebook: LearningNotebook, editor: LibraryEditor) -> None:
    entries = editor.entries
    for proposal in notebook.in_state("new", "waiting"):
        entry = entries.get(proposal.key)
        if entry == proposal.after:
            # Also where a kill fell between the journal's write and the notebook's.
            proposal.settle("applied")
        elif not proposal.starts_from(entry):
            proposal.settle("parked", "The entry has changed since this was proposed.")


def numbered(notebook: LearningNotebook, number: int) -> Proposal:
    if not 1 <= number <= len(notebook.proposals):
        raise BadInput(Problem(f"there is no proposal {number}", "`surrogate prefs proposals` lists them"))
    return notebook.proposals[number - 1]


def apply(
    notebook: LearningNotebook, editor: LibraryEditor, proposal: Proposal, *, unasked: bool = False
) -> OverlayStep:
    refresh(notebook, editor)
    if proposal.state != "waiting":
        state = "not through the gate yet" if proposal.state == "new" else proposal.state
        what = f"proposal {proposal.number} is {state}. {proposal.remark}".strip()
        raise BadInput(
            Problem(what, "only a waiting one can be applied; `surrogate prefs add` takes your words")
        )
    change = editor.change(
        proposal.action, proposal.key, proposal.after, proposal.reason, proposal.evidence, unasked=unasked
    )
    step = editor.record(change)
    proposal.settle("applied", f"It is change {step.number}.")
    return step
