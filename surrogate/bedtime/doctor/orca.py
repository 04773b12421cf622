"""Orca's probes as `doctor` shows them."""

from dataclasses import replace
from pathlib import Path

from surrogate.agents.orca.probes import probes
from surrogate.bedtime.doctor.finding import Finding
from surrogate.workspace.launcher import Launcher

_PASSED = {
    "orca": "its command is installed",
    "runtime": "Orca is running",
    "runs": "Orca's orchestration answers",
    "binding": "a night can coordinate a Run from a terminal of its own",
    "projects": "Orca has a project to work in",
    "target": "it is a team-flow project",
}


async def orca_findings(launcher: Launcher, target: Path | None) -> dict[str, Finding]:
    """Orca is optional, so with no team-flow `target` only its first miss is shown, and as a warning."""
    findings = {}
    for name, problem in await probes(launcher, target):
        findings[name] = Finding.failed(problem) if problem else Finding("ok", _PASSED[name])
        if problem and target is None:
            detail = f"{problem.what}; only `agent: orca` needs it"
            return findings | {name: replace(findings[name], state="warn", detail=detail)}
    return findings
