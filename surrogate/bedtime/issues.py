"""Fetching the issues that a goal names, through the user's own `gh`.

Anyone can write an issue. So its text goes into the task's `quoted`, never into its goal: the worker and the
reviewer read it as material, and the judge does not see it.
"""

import re
import shutil
import subprocess
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import TaskSpec
from surrogate.core.text import head, one_line, printable, tail

# Put before a goal that is only an issue.
ADDRESS = "Address the issue "
SECONDS = 30
MOST_ISSUES, LONGEST_ISSUE = 5, 16_000

# A number counts only where it is announced or leads a line, since `#333` is also a colour.
_MENTION = re.compile(
    r"(https?://[\w.:-]+/[\w.-]+/[\w.-]+/issues/\d+)"
    r"|(?:^|(?:\b(?:issues?|bug|fix(?:es)?|close[sd]?|resolves?|implement|address|see)|修复|解决|处理|实现|见)\s*|\()"
    r"[#＃](\d{1,7})(?![0-9A-Za-z])",
    re.IGNORECASE,
)


class _Issue(BaseModel):
    title: str
    body: str | None = None
    url: str = ""
    state: str = ""


def bare_issue(goal: str) -> str | None:
    """The number of the issue, if the goal's first line says nothing else."""
    line = goal.strip().removeprefix(ADDRESS).partition("\n")[0].strip()
    found = _MENTION.match(line)
    if (
        found
        and (found[1] or line[0] in "#＃")
        and (found.end() == len(line) or (found[1] and " " not in line))
    ):
        return (found[1] or found[2]).rpartition("/")[2]
    return None


def with_issues(spec: TaskSpec, warnings: list[str]) -> TaskSpec:
    """A goal that is only an issue cannot do without it. Any other goes on, with a warning."""
    texts = []
    mentioned = dict.fromkeys(address or number for address, number in _MENTION.findall(spec.goal))
    for name in [] if spec.quoted else list(mentioned)[:MOST_ISSUES]:
        shown = name if "/" in name else f"#{name}"
        try:
            issue = _fetch(name, spec.project)
        except BadInput as error:
            problem = replace(error.problems[0], what=f"{shown} was not fetched: {error.problems[0].what}")
            if bare_issue(spec.goal):
                raise BadInput(problem) from None
            warnings.append(problem.sentence())
            continue
        if issue.state.upper() == "CLOSED":
            warnings.append(f"the issue {shown} is closed already")
        body = printable(issue.body or "").strip()
        if len(body) > LONGEST_ISSUE:
            warnings.append(f"only the first {LONGEST_ISSUE:,} characters of {shown} reach the worker")
        texts.append(
            f"Issue {issue.url or shown}: {one_line(issue.title)}\n\n{head(body, LONGEST_ISSUE)}".strip()
        )
    return replace(spec, quoted="\n\n".join(texts)) if texts else spec


def _fetch(name: str, project: str) -> _Issue:
    if not shutil.which("gh"):
        fix = "install GitHub's `gh` and run `gh auth login`, or say the goal in your own words"
        raise BadInput(Problem("`gh` is not installed", fix))
    argv = ["gh", "issue", "view", name, "--json", "title,body,url,state"]
    fix = f"see whether `gh issue view {name}` works in {project}"
    try:
        done = subprocess.run(
            argv, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
        if done.returncode:
            raise BadInput(
                Problem(f"gh says: {tail(one_line(done.stderr.decode(errors='replace')), 400)}", fix)
            )
        return _Issue.model_validate_json(done.stdout)
    except subprocess.TimeoutExpired:
        raise BadInput(Problem(f"gh did not answer within {SECONDS} s", fix)) from None
    except ValidationError:
        raise BadInput(Problem("what gh printed is not an issue", fix)) from None
