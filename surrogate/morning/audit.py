"""The review without a night: of a branch, a range of commits or a patch, from any agent."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

from surrogate.agents.asking import NoReply
from surrogate.agents.registry import judge_for
from surrogate.core.diff import Diff
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.preferences import Library
from surrogate.core.secrets import mask, secrets_in
from surrogate.core.text import head, printable
from surrogate.core.work import Review, UnaskedDecision
from surrogate.review.reviewer import LONGEST_PATCH, TOO_LARGE, Reviewer
from surrogate.review.submission import Submission
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project, fields

_MAIN_BRANCHES = ("origin/HEAD", "main", "master", "trunk")
_RANGE_FIX = "name a branch, or a range such as main..feature"


@dataclass(frozen=True)
class AuditedChange:
    # As the user would call it.
    name: str
    patch: str
    # Its author's commit messages.
    messages: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


async def audit(
    source: AuditedChange | str | None, goal: str, mandate: Mandate, library: Library
) -> tuple[AuditedChange, Review]:
    """`source` is a patch, a range in the repository here, or None for the work in hand."""
    async with Launcher() as launcher:
        root = await Project(launcher, Path.cwd()).root()
        if isinstance(source, AuditedChange):
            change = source
        elif root:
            change = await _from_git(Project(launcher, root), source)
        else:
            raise BadInput(
                Problem("this folder is in no git repository", "run it in one, or give --patch FILE")
            )
        secrets = secrets_in(os.environ.items())
        diff = _read(change, secrets)
        if (model := judge_for(mandate, launcher)) is None:
            raise BadInput(
                Problem("an audit needs a model, and the judge is `none`", "name one with --judge")
            )
        spec = TaskSpec(id="audit", project=str(root or Path.cwd()), goal=goal)
        work = Submission(spec=spec, goal=goal, diff=diff, said=change.messages, secrets=secrets)
        review, _ = await Reviewer(mandate, library, model).review(work)
    if isinstance(review, NoReply):
        hint = "\nHere `--pass-env NAME` stands for `pass_env`, and `--judge` picks another model."
        raise SurrogateError(f"nothing was audited: {review.reason}" + hint * (review.cause == "fatal"))
    return change, review


def _read(change: AuditedChange, secrets: set[str]) -> Diff:
    if len(change.patch) >= LONGEST_PATCH:
        raise BadInput(Problem(TOO_LARGE.reason, "audit it a few commits or folders at a time"))
    if not change.patch.strip():
        raise BadInput(
            Problem(f"{change.name} is empty: it changes nothing", f"give a patch, or {_RANGE_FIX}")
        )
    diff = Diff(printable(mask(change.patch, secrets)))
    if not any(len(file.rows) > 1 for file in diff.files):
        raise BadInput(
            Problem(f"{change.name} is not a unified diff", "make it with `git diff` or `diff -u`")
        )
    return diff


async def _from_git(project: Project, given: str | None) -> AuditedChange:
    main = next(iter([name for name in _MAIN_BRANCHES if await project.resolve(name)]), "HEAD")
    base, tip = await _ends(project, given, main) if given else (main, "HEAD")
    first, last = await _commit(project, base), await _commit(project, tip)
    fork = (await project.git("merge-base", first, last, check=False)).stdout.strip() or first
    messages = tuple(
        fields(await project.git("log", "-z", "--max-count=50", "--format=%B", f"{fork}..{last}"))
    )
    if given:
        return AuditedChange(f"{base}..{tip}", await project.patch(fork, last, limit=LONGEST_PATCH), messages)
    plain = ("--patch", "--find-renames", "--no-ext-diff", "--no-textconv")
    patch = (await project.git("diff-index", *plain, fork)).stdout
    new = fields(await project.git("ls-files", "-z", "--others", "--exclude-standard"))
    remark = (
        f"Not read, since git does not track them (`git add -N` brings them in): {head(', '.join(new), 300)}."
    )
    if new and not patch.strip():
        raise BadInput(
            Problem("the only changes here are untracked files", "bring them in with `git add -N .`")
        )
    return AuditedChange(f"the work since {base}", patch, messages, (remark,) if new else ())


async def _ends(project: Project, given: str, main: str) -> tuple[str, str]:
    """One name is the base if it is the main branch or lies behind HEAD, and else the branch to audit."""
    base, dots, tip = given.replace("...", "..").partition("..")
    if dots:
        return base or "HEAD", tip or "HEAD"
    named, here = await _commit(project, given), await _commit(project, "HEAD")
    if named != here and (given in _MAIN_BRANCHES or await project.is_ancestor(named, here)):
        return given, "HEAD"
    return main, given


async def _commit(project: Project, name: str) -> str:
    if commit := await project.resolve(name):
        return commit
    raise BadInput(Problem(f"{project.path} has no commit or branch `{head(name, 80)}`", _RANGE_FIX))


def as_json(change: AuditedChange, review: Review) -> dict[str, object]:
    return {
        "criteria": [asdict(criterion) for criterion in review.criteria],
        "decisions": [asdict(decision) for decision in review.decisions],
        "concerns": review.concerns,
        "summary": review.summary,
        "remarks": (*change.remarks, *review.remarks, *review.doubts),
    }


def as_text(change: AuditedChange, review: Review) -> list[str]:
    listed = [decision for decision in review.decisions if decision.standing != "follows"]
    count = f"{len(listed) or 'No'} decision{'s' * (len(listed) != 1)}"
    lines = [f"{count} in {change.name} that nobody was asked about."]
    for number, decision in enumerate(listed, 1):
        lines += ["", f"{number}. {decision.question}", *_details(decision)]
    sections = {
        "Following what you have said": [
            f"{each.question} {each.chosen} ({each.basis})" for each in review.decisions if each not in listed
        ],
        "Criteria": [
            f"{ {True: 'met', False: 'NOT MET', None: 'unproven'}[each.met] }: {each.text} ({each.evidence})"
            for each in review.criteria
        ],
        "Concerns": review.concerns,
        "Notes": (*change.remarks, *review.remarks, *review.doubts),
    }
    for title, rows in sections.items():
        lines += ["", title, *(f"  - {' '.join(row.split())}" for row in rows)] if rows else []
    return lines


def _details(decision: UnaskedDecision) -> list[str]:
    rows = {
        "Chosen": decision.chosen,
        "AGAINST": decision.standing == "against" and f"{decision.basis}, which gives: {decision.wanted}",
        "Or": " | ".join(decision.options[1:]),
        "Why": decision.why,
        "STAKES": decision.stakes,
        "Where": f"{decision.where}  {decision.quote}",
    }
    return [f"   {label + ':':<9}{text}" for label, text in rows.items() if text]
