"""Reading JUnit XML, which says exactly what a run's text only suggests.

pytest is asked for a report. Other runners' reports are read where Maven and Gradle put them, or where the
check's own command names them.
"""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

LARGEST_REPORT = 50_000_000
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
_USUAL = (
    "junit*.xml",
    "target/*-reports/TEST-*.xml",
    "build/test-results/*/TEST-*.xml",
    "test-results/junit*.xml",
)


@dataclass(frozen=True, slots=True)
class ReportedTest:
    name: str
    result: Literal["passed", "failed", "skipped"]
    # Why it was skipped.
    reason: str = ""


def asking_pytest(report: Path, command: str, tree: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The variable that makes pytest write `report`. The older dialect names each test's file.

    A project that speaks of JUnit itself has its own report, or has the plugin off, and is left alone.
    """
    settings = (tree / name for name in _PYTEST_SETTINGS if _is_plain_file(tree / name, tree))
    if "junitxml" in command or any(b"junit" in path.read_bytes() for path in settings):
        return {}
    ours = shlex.join([f"--junit-xml={report}", "-o", "junit_family=xunit1"])
    return {"PYTEST_ADDOPTS": f"{ours} {env.get('PYTEST_ADDOPTS', '')}".strip()}


def reports_in(tree: Path, command: str) -> dict[Path, int]:
    """The reports that the tree holds, with their times, to tell them from an earlier run's."""
    named = (word.rpartition("=")[2].strip("\"'") for word in command.split())
    found = [tree / name for name in named if name.endswith(".xml")]
    found += [path for pattern in _USUAL for depth in ("", "*/") for path in tree.glob(depth + pattern)]
    return {path: path.stat().st_mtime_ns for path in found if _is_plain_file(path, tree)}


def read_report(path: Path, within: Path) -> list[ReportedTest]:
    """Empty for a file that is missing or no such report."""
    if not _is_plain_file(path, within) or path.stat().st_size > LARGEST_REPORT:
        return []
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError, LookupError, ValueError):
        return []
    return list(_tests(root)) if root.tag in ("testsuite", "testsuites") else []


def _is_plain_file(path: Path, within: Path) -> bool:
    """The task's code wrote it, so a link must not lead us to a file that the task could not read."""
    return os.path.isfile(path) and path.resolve().is_relative_to(within.resolve())


def _tests(root: ElementTree.Element) -> Iterator[ReportedTest]:
    for case in root.iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            yield ReportedTest(_name(case), "failed")
        elif (skipped := case.find("skipped")) is not None:
            yield ReportedTest(_name(case), "skipped", skipped.get("message", ""))
        else:
            yield ReportedTest(_name(case), "passed")


def _name(case: ElementTree.Element) -> str:
    """For pytest, the name that it prints: `tests/test_a.py::Class::test`."""
    file, group, name = (case.get(key, "") for key in ("file", "classname", "name"))
    module = file.removesuffix(".py").replace("/", ".")
    if file.endswith(".py") and f"{group}.".startswith(f"{module}."):
        return "::".join([file, *group.removeprefix(module).split(".")[1:], name])
    if file.endswith(".py") and not group:
        # The file as a whole could not be collected.
        return file
    return "::".join(filter(None, (group, name)))
