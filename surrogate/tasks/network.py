"""From a mandate's `network` to the network that a task's sandbox gets."""

from collections.abc import Iterator

from surrogate.agents.registry import hosts_of, judge_agent
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, TaskSpec, allowed_hosts
from surrogate.store.document import Node
from surrogate.workspace.access import Network


def network_of(mandate: Mandate, spec: TaskSpec, ports: range) -> Network | None:
    """None if it is open. The judge's hosts count as the agent's, since it reads inside the same sandbox."""
    if (allowed := allowed_hosts(mandate, spec)) is None:
        return None
    agents = [name for name in (spec.agent_name, judge_agent(mandate)) if name != "none"]
    own = dict.fromkeys(host for agent in agents for host in hosts_of(agent, mandate.pass_env))
    return Network(task=spec.id, allowed=allowed, agent_hosts=tuple(own), own_ports=ports)


def is_closed(mandate: Mandate) -> bool:
    """For any of its tasks."""
    return any(allowed_hosts(mandate, spec) is not None for spec in mandate.tasks)


def network_problems(mandate: Mandate, written: Node) -> Iterator[Problem]:
    if is_closed(mandate) and not mandate.sandbox:
        what = "`network` names hosts, but with the sandbox off nothing would keep a task to them"
        fix = "turn the sandbox on, or write `network: open` (for `start`, add `--network open`)"
        yield written.at("sandbox").problem(what, fix)


def network_warnings(mandate: Mandate) -> Iterator[str]:
    for spec in mandate.tasks:
        if spec.agent_kind.hosted and allowed_hosts(mandate, spec) is not None:
            host = spec.agent_kind.title
            yield f"`network` limits only the set-up and checks of {spec.id}, since {host} runs its worker"
