"""Showing how each foreseen question would be ruled, and asking now about those that would be held."""

from dataclasses import replace

from surrogate.bedtime.foresight import Foreseen
from surrogate.bedtime.prompter import Prompter, numbers_in
from surrogate.core.language.goals import speaks_of_deleting
from surrogate.core.language.options import option_named
from surrogate.core.mandate import Grant, Mandate, TaskSpec
from surrogate.core.question import spoken
from surrogate.core.rules.authority import why_grant_cannot_apply
from surrogate.core.text import head, one_line


def wants_to_delete(spec: TaskSpec, deletes: list[str]) -> str | None:
    """Why the task would need `lift: [delete]`, which it lacks."""
    if spec.lift or spec.in_place:
        return None
    if deletes:
        return f"{spec.id} is likely to delete {head(', '.join(deletes), 200)}"
    return f"the goal of {spec.id} speaks of deleting files" if speaks_of_deleting(spec.goal) else None


def go_through(prompter: Prompter, mandate: Mandate, spec: TaskSpec, foreseen: list[Foreseen]) -> list[Grant]:
    """The user's answers, as grants for this task alone."""
    prompter.heading(f"What {spec.id} may ask" if foreseen else f"No question is foreseen for {spec.id}.")
    grants = []
    for each in sorted(foreseen, key=lambda each: each.ruling.answer is None):
        ruling = each.ruling
        prompter.say(f"  {each.question.text}")
        if ruling.answer is not None:
            how = "inferred" if ruling.tier == "infer" else "answered"
            prompter.say(f"    Would be {how}: {one_line(spoken(ruling.answer))} ({ruling.basis})", "green")
        elif ruling.basis and not (ruling.basis == "red-line:delete" and spec.lift):
            prompter.say(
                f"    Would be held, and no answer in advance can change that. {ruling.reason}", "yellow"
            )
        else:
            prompter.say(f"    Would be held. {one_line(ruling.reason)}", "yellow")
            grants += _ask(prompter, mandate, spec, each)
    return grants


def _ask(prompter: Prompter, mandate: Mandate, spec: TaskSpec, foreseen: Foreseen) -> list[Grant]:
    struck = {s.option: s.line for s in foreseen.ruling.struck if not (s.line == "delete" and spec.lift)}
    options = [option for option in foreseen.question.options if option not in struck]
    for number, option in enumerate(options, 1):
        prompter.say(f"      {number}. {option}")
    how = "A number, your own words" if options else "Your answer"
    while prompter.attended and (said := prompter.ask(f"    {how}, or Enter to leave it:")):
        # An option may itself be a number, and then the words win.
        named, numbers = option_named(said, options), numbers_in(said, len(options)) or []
        if not named and options and numbers_in(said, 9) and len(numbers) != 1:
            prompter.say(f"    Give one number from 1 to {len(options)}.")
            continue
        answer = named or (options[numbers[0] - 1] if numbers else said)
        grant = Grant(about=foreseen.question.text, answer=answer, tasks=(spec.id,))
        if why := why_grant_cannot_apply(replace(mandate, tasks=(spec,)), grant):
            prompter.say(f"    That could never apply: {why}.")
            continue
        return [grant]
    return []
