"""Could a night run here? Every probe only looks."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from surrogate.agents.registry import adapter_for
from surrogate.bedtime.doctor import inside, machine
from surrogate.bedtime.doctor.finding import Probe, ProbeResult
from surrogate.bedtime.doctor.logins import agent_ready
from surrogate.core.agent_table import AGENTS, DEFAULT_AGENT, JUDGE_NAMES
from surrogate.core.errors import SurrogateError
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

PROBES = [
    Probe("system", machine.system),
    Probe("git", machine.git),
    *(Probe(name, partial(agent_ready, name), agent=True) for name in JUDGE_NAMES),
    Probe("sandbox", machine.sandbox),
    Probe("commands", inside.commands),
    Probe("network", inside.network),
    Probe("library", machine.library),
    Probe("home", machine.home_folder),
    Probe("disk", machine.disk),
    Probe("sleep", machine.sleep),
    Probe("lid", machine.lid),
    Probe("battery", machine.battery),
]


async def examine(home: Home, launcher: Launcher, probes: Iterable[Probe]) -> dict[str, ProbeResult]:
    async def look(probe: Probe) -> tuple[str, ProbeResult | None]:
        try:
            return probe.name, await probe.look(home, launcher)
        except (SurrogateError, OSError) as error:
            fix = "mend that, and run `surrogate doctor` again"
            return probe.name, ProbeResult("fail", f"the probe could not run: {error}", fix)

    return {name: found for name, found in await asyncio.gather(*map(look, probes)) if found}


async def diagnose(home: Home, team_flow: Path | None = None, *, tls: bool = False) -> dict[str, ProbeResult]:
    """Once one agent works, another's miss is only a warning."""
    async with Launcher() as launcher:
        findings = await examine(home, launcher, PROBES)
        if tls:
            usable = [name for name in JUDGE_NAMES if name in findings and findings[name].state != "fail"]
            tried = [Probe(f"{name}-tls", partial(inside.tls, name)) for name in usable or [DEFAULT_AGENT]]
            findings |= await examine(home, launcher, tried)
        for kind in AGENTS.values():
            if (kind.hosted and team_flow) or adapter_for(kind.name).is_in_use():
                findings |= await _own_probes(kind.name, launcher, team_flow)
    agents = [probe.name for probe in PROBES if probe.agent and probe.name in findings]
    failed = [name for name in agents if findings[name].state == "fail"]
    # With a team-flow project to check, the hosted agent does the work.
    if len(failed) < len(agents) or team_flow:
        findings |= {name: replace(findings[name], state="warn") for name in failed}
    return findings


async def _own_probes(agent: str, launcher: Launcher, team_flow: Path | None) -> dict[str, ProbeResult]:
    """With no team-flow project the agent is optional, so only its first miss is shown, as a warning."""
    findings = {}
    for name, passed, problem in await adapter_for(agent).probes(launcher, team_flow):
        findings[name] = ProbeResult.failed(problem) if problem else ProbeResult("ok", passed)
        if problem and team_flow is None:
            detail = f"{problem.what}; only `agent: {agent}` needs it"
            return findings | {name: replace(findings[name], state="warn", detail=detail)}
    return findings
