"""Offering to close a project's network to the hosts that its rehearsal used."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from surrogate.bedtime import rehearsal
from surrogate.bedtime.prompter import Prompter
from surrogate.bedtime.record import digest
from surrogate.core.errors import BadInput
from surrogate.core.hosts import network_line
from surrogate.core.mandate import TaskSpec, allowed_hosts
from surrogate.core.night.events import NightOpened
from surrogate.store.document import Node
from surrogate.store.home import Home
from surrogate.store.mandate_keys import TASK_KEYS
from surrogate.workspace.access import Network
from surrogate.workspace.launcher import Launcher

MOST_PROPOSED = 30


class ChosenHosts(NamedTuple):
    hosts: tuple[str, ...]
    is_to_be_saved: bool


class NetworkOffer:
    """`declined` has the digests of offers that were refused. Unless it `asks`, it only watches."""

    def __init__(self, home: Home, prompter: Prompter, declined: list[str], *, asks: bool) -> None:
        self._home, self._prompter, self._declined, self._asks = home, prompter, declined, asks
        # By project: each host that was asked for, and whether it was allowed.
        self._seen: dict[str, dict[str, bool]] = defaultdict(dict)

    @asynccontextmanager
    async def watching(self, opened: NightOpened, spec: TaskSpec) -> AsyncIterator[Launcher]:
        """A launcher for the task's rehearsal. It is a new one, so that no agent's hosts are seen."""
        seen = self._seen[spec.project]

        def note(task: str, host: str, allowed: bool) -> None:
            if len(seen) < MOST_PROPOSED:
                seen[host] = allowed

        async with Launcher() as launcher:
            launcher.on_host = note
            if self._is_undecided(opened, spec):
                launcher.open_network = Network(task=spec.id, closed=False)
            yield launcher

    def warnings(self, opened: NightOpened) -> Iterator[str]:
        for spec in {spec.project: spec for spec in opened.mandate.tasks}.values():
            if (refused := self._refused(spec)) and (
                allowed := allowed_hosts(opened.mandate, spec)
            ) is not None:
                line = network_line([*allowed, *refused])
                yield f"the rehearsal of {spec.id} was refused {', '.join(refused)}: write `{line}`"

    def offer(self, opened: NightOpened, spec: TaskSpec, failing: Mapping[str, str]) -> ChosenHosts | None:
        """The list that the user chose for the task's project. `failing` are the checks that fail anyway."""
        if not self._is_undecided(opened, spec):
            return None
        say, hosts = self._prompter.say, tuple(self._seen[spec.project])
        self._prompter.heading(f"What may tasks in {Path(spec.project).name} reach on the network?")
        say("  While it is open, any script can send your source anywhere, and reach your own database.")
        while True:
            say(f"  Besides the agent's own hosts: {', '.join(hosts) or 'none, as the rehearsal used none'}")
            say(
                "y: try it, and save it for this project   t: tonight only   e: edit   n: leave it open",
                "dim",
            )
            choice = self._prompter.choose("Keep them to these?", "yten", "y")
            if choice == "n":
                self._declined.append(digest("network", spec.project))
                return None
            if choice == "e":
                hosts = self._edited(hosts)
                continue
            if not (broken := self._broken_by(opened, replace(spec, network=hosts), failing)):
                return ChosenHosts(hosts, is_to_be_saved=choice == "y")
            say(f"  With that list, {broken} fails.", "yellow")
            if not (refused := self._refused(spec)):
                say("  If it needs a server on this machine, add its port, as in localhost:5432.", "yellow")
            hosts = (*hosts, *refused)

    def _is_undecided(self, opened: NightOpened, spec: TaskSpec) -> bool:
        mandate = opened.mandate
        unsaid = mandate.network is None and spec.network is None and not spec.agent_kind.hosted
        return (
            self._asks
            and mandate.sandbox
            and unsaid
            and digest("network", spec.project) not in self._declined
        )

    def _refused(self, spec: TaskSpec) -> list[str]:
        return [host for host, allowed in self._seen[spec.project].items() if not allowed]

    def _edited(self, hosts: tuple[str, ...]) -> tuple[str, ...]:
        while said := self._prompter.ask("  All the hosts, with spaces between them. - is none:"):
            try:
                return _hosts_in([] if said == "-" else said.replace(",", " ").split())
            except BadInput as error:
                self._prompter.say(f"    {error.problems[0].sentence()}")
        return hosts

    def _broken_by(self, opened: NightOpened, spec: TaskSpec, failing: Mapping[str, str]) -> str:
        """What fails on the closed network and did not on the open one. Empty if nothing does."""
        mandate, broken = replace(opened.mandate, tasks=(spec,)), list[str]()
        self._seen[spec.project].clear()

        async def rehearse(_: Launcher) -> None:
            async with self.watching(opened, spec) as launcher:
                result = await rehearsal.rehearse(self._home, mandate, spec, opened.bases[spec.id], launcher)
            broken.extend(["the set-up"] if result.setup_error else ())
            broken.extend(f"`{command}`" for command in result.failing if command not in failing)

        self._prompter.wait_for({"Rehearsing with the network closed": rehearse})
        return " and ".join(broken)


def _hosts_in(words: Sequence[str]) -> tuple[str, ...]:
    hosts = TASK_KEYS["network"](Node([Node(word, quoted=True) for word in words], name="network"))
    return tuple(hosts)
