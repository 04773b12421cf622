"""The flags of `start`, as amendments to a mandate."""

from dataclasses import dataclass, replace
from typing import Any

from surrogate.agents.registry import agents_of, keys_at_hand
from surrogate.core.agent_table import AGENTS
from surrogate.core.errors import BadInput, Problem
from surrogate.core.language.until import deadline
from surrogate.core.mandate import Grant, Mandate
from surrogate.store.document import Node
from surrogate.store.journal import now
from surrogate.store.mandate_keys import MANDATE_KEYS, TASK_KEYS
from surrogate.store.values import number, text
from surrogate.tasks.plan import Amendments, local_time


@dataclass(frozen=True, kw_only=True)
class StartFlags:
    until: str | None
    budget: str | None
    agent: str | None
    model: str | None
    base: str | None
    parallel: str | None
    metered: bool
    no_sandbox: bool
    explore: bool | None
    allow_delete: bool
    check: tuple[str, ...]
    setup: tuple[str, ...]
    copy: tuple[str, ...]
    answer: tuple[tuple[str, str], ...]
    network: tuple[str, ...]
    no_rehearsal: bool
    no_foresight: bool

    @property
    def recipe(self) -> dict[str, tuple[str, ...]]:
        """An empty value says that there is to be none."""
        flags = {"done_when": self.check, "setup": self.setup, "copy": self.copy}
        return {
            key: TASK_KEYS[key](Node([Node(v, quoted=True) for v in values if v.strip()], name=key))
            for key, values in flags.items()
            if values
        }

    def amendments(self, mandate: Mandate) -> Amendments:
        night: dict[str, Any] = {}
        if self.until is not None:
            try:
                deadline(self.until, local_time(now()))
            except ValueError as error:
                raise BadInput(Problem(f"--until: {error}")) from None
            night["until"] = MANDATE_KEYS["until"](Node(self.until, name="--until"))
        if self.budget is not None:
            night["budget"] = replace(mandate.budget, usd=number(0.01)(Node(self.budget, name="--budget")))
        if self.parallel is not None:
            night["parallel"] = MANDATE_KEYS["parallel"](Node(self.parallel, name="--parallel"))
        if self.answer:
            said = [
                [text(Node(words, name="--answer", quoted=True)) for words in pair] for pair in self.answer
            ]
            night["grants"] = (
                *mandate.grants,
                *(Grant(about=about, answer=answer) for about, answer in said),
            )
        night |= {"sandbox": False} if self.no_sandbox else {}
        night |= {} if self.explore is None else {"on_hold": "explore" if self.explore else "stop"}
        task: dict[str, Any] = {**self.recipe}
        task |= {"agent": self.agent} if self.agent else {}
        for key, value in (("model", self.model), ("base", self.base)):
            task |= {} if value is None else {key: text(Node(value, name=f"--{key}", quoted=True))}
        if self.network:
            hosts = [Node(host, name="--network", quoted=True) for host in self.network]
            night["network"] = MANDATE_KEYS["network"](
                Node(hosts, name="--network") if hosts[1:] else hosts[0]
            )
        task |= {"lift": ("delete",)} if self.allow_delete else {}
        return Amendments(night, {spec.id: dict(task) for spec in mandate.tasks})

    def keys(self, mandate: Mandate) -> list[str]:
        """The keys that --metered passes on."""
        found = [key for agent in agents_of(mandate) for key in keys_at_hand(agent)] if self.metered else []
        if self.metered and not found:
            keys = dict.fromkeys(key for kind in AGENTS.values() for key in kind.keys[:1])
            raise BadInput(Problem("--metered finds no key in this shell", f"set {' or '.join(keys)}"))
        return found
