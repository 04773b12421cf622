"""An entry that the user has overturned stops answering until they have looked at it."""

from dataclasses import replace

from surrogate.core.errors import BadInput
from surrogate.core.night.state import Decision, Night
from surrogate.core.night.user_acts import same_answer
from surrogate.core.preferences import LocalSuspension, OverturnScope, Preference
from surrogate.core.question import Answer
from surrogate.core.rules.authority import Authority
from surrogate.core.text import folded
from surrogate.store.home import Home
from surrogate.store.library import load_library
from surrogate.store.overlay import OverlayStep, key_of, library_lock, read_overlay, write_overlay


def cited_entry(night: Night, ruling: Decision) -> Preference | None:
    entries = night.opened.library.for_project(night.tasks[ruling.task].spec.project).entries
    return next((entry for entry in entries if ruling.ruling.basis == f"preference:{entry.id}"), None)


def suspend_overturned(
    home: Home, night: Night, ruling: Decision, answer: Answer, scope: OverturnScope = "always"
) -> list[Preference]:
    """Suspend the entry that the ruling cited, and any that remembers another answer to its question."""
    project = night.tasks[ruling.task].spec.project
    used = night.opened.library.for_project(project)
    cited = filter(None, [cited_entry(night, ruling)])
    with library_lock(home):
        try:
            library = load_library(home)
        except BadInput:
            # A typing mistake in the user's files must not keep them from overturning.
            library = used
        current = {key_of(entry): entry for entry in library.entries}
        remembered = Authority(night.mandate, library.for_project(project)).remembered(ruling.question)
        stale = [e for e in remembered if e.remembered and not same_answer(answer, e.remembered.answer)]
        entries = {key_of(entry): current.get(key_of(entry), entry) for entry in (*cited, *stale)}
        if entries:
            overlay, reason = read_overlay(home), f"You overturned {ruling.id}."
            for key, entry in entries.items():
                question = folded(ruling.question.text) if scope == "case" else None
                local = LocalSuspension(key=key, project=project, question=question)
                # An entry that reaches no further than the overturn is suspended as a whole.
                whole = scope == "always" or (entry.project and (scope == "project" or not entry.is_rule))
                step = OverlayStep(action="suspend", key=key, before=entry, reason=reason)
                overlay = overlay.plus(step if whole else replace(step, local=local))
            write_overlay(home, overlay)
    return list(entries.values())
