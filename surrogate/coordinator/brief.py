"""What a worker is told."""

from surrogate.agents.worker import Capabilities
from surrogate.core.mandate import allowed_hosts
from surrogate.core.night import recall, triggers
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.night.user_acts import REVERT, same_answer
from surrogate.core.question import spoken
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.catalog import CATALOGS
from surrogate.core.rules.intent import intent_for
from surrogate.report.templating import render
from surrogate.tasks.place import TaskPlace


def brief(night: Night, task: Task, place: TaskPlace, capabilities: Capabilities) -> str:
    owner = night.tasks[task.spec.id]
    authority = Authority(place.mandate, night.opened.library.for_project(task.spec.project))
    text = render(
        "brief.md.j2",
        spec=place.spec,
        goal=place.goal,
        task=task,
        criteria=[
            criterion for criterion in place.spec.criteria or owner.criteria if criterion != task.spec.goal
        ],
        intent=intent_for(authority, place.spec),
        left_open=[q for q in night.opened.left_open.get(owner.id, ()) if q.key not in task.standing],
        mandate=place.mandate,
        red_lines=(*place.mandate.red_lines, *night.opened.library.red_lines),
        points=list(CATALOGS[night.mandate.catalog].points),
        how_to_ask=capabilities.how_to_ask,
        env=place.env,
        hosts=None if place.spec.agent_kind.hosted else allowed_hosts(place.mandate, place.spec),
        refused_hosts=night.refused_hosts.get(task.spec.id),
        upstreams=triggers.upstreams(night, task),
        rulings=recall.of_task(task),
        conflicts=unresolved_conflicts(task),
        spoken=spoken,
    )
    told = [item for item in task.news if not isinstance(item, str) or item not in task.revisions]
    return f"{text}\n## Now\n\n{message(task, told)}" if told else text


def message(task: Task, news: list[Decision | str]) -> str:
    return render("message.md.j2", news=news, explores=task.explores, spoken=spoken)


def unresolved_conflicts(task: Task) -> list[str]:
    """The files in which the user chose to have the worker resolve a conflict between upstreams."""
    holds = [
        d for d in task.decisions if d.kind == "conflict" and d.answer and not same_answer(d.answer, REVERT)
    ]
    return [finding.path for hold in holds for finding in hold.ruled.findings if finding.path]
