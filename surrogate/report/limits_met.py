"""What the report says of hosts that were refused, and of overage that was paid."""

from collections.abc import Iterator

from surrogate.core.agent_table import agent_kind
from surrogate.core.hosts import network_line
from surrogate.core.mandate import allowed_hosts
from surrogate.core.night.state import Night


def refused_hosts(night: Night) -> list[dict[str, object]]:
    return [
        {"task": task, "hosts": hosts, "allow": _allowing(night, task)}
        for task, hosts in night.refused_hosts.items()
    ]


def warnings(night: Night) -> Iterator[str]:
    for task, hosts in night.refused_hosts.items():
        line = _allowing(night, task)
        yield f"{task}: its network refused {', '.join(hosts)}. To allow that another night, write `{line}`"
    for agent, cost in night.overage.items():
        amount = f"{cost.tokens or 0:,} tokens" if cost.usd is None else f"about ${cost.usd:,.2f}"
        yield f"{agent_kind(agent).title} used up its subscription and went on to paid overage, for {amount}."


def _allowing(night: Night, task: str) -> str:
    return network_line(
        [*(allowed_hosts(night.mandate, night.task(task).spec) or ()), *night.refused_hosts[task]]
    )
