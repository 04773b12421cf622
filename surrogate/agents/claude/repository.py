"""What a repository tells Claude Code: its CLAUDE.md files, rules, skills, agents, commands and settings.

Claude Code would read them from the tree, where a worker can change them, and would run their hooks. So they
are read from the base commit, and given to it as if they were the user's. Deny rules always count. Hooks and
variables count once the user has accepted the file, and nothing that widens a permission ever does.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from surrogate.agents.claude import user
from surrogate.store.accepted import Accepted
from surrogate.workspace.project import Project, fields

SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"
KINDS = ("skills", "agents", "commands", "rules")

_RUNS_CODE = ("hooks", "env")
_HARMLESS_SETTINGS = ("attribution", "includeCoAuthoredBy", "includeGitInstructions", "language", "$schema")
_HARMLESS_FIELDS = (
    *(
        "name",
        "description",
        "when_to_use",
        "argument-hint",
        "arguments",
        "paths",
        "model",
        "effort",
        "color",
    ),
    *("tools", "disallowedTools", "skills", "maxTurns", "context", "agent", "license", "version", "metadata"),
    *("disable-model-invocation", "user-invocable"),
)
_MOST_FILES, _DEEPEST_IMPORT = 2000, 4


@dataclass
class Repository:
    """Files are named from the repository's root."""

    # Its settings, and its Markdown for Claude Code, with what that imports.
    texts: dict[str, str] = field(default_factory=dict)
    # A skill's scripts and other files, each with where it really is.
    others: dict[str, str] = field(default_factory=dict)
    # Whether the user has accepted a file of that name and text.
    is_accepted: Callable[[str, str], bool] = lambda name, text: False

    def to_accept(self) -> dict[str, str]:
        """The files that would run code."""
        return {name: self.texts[name] for name, keys in self._keys() if any(map(keys.get, _RUNS_CODE))}

    def left_out(self) -> Iterator[str]:
        for name, keys in self._keys():
            used = [*_HARMLESS_FIELDS] if name != SETTINGS else [*_HARMLESS_SETTINGS, "permissions"]
            used += _RUNS_CODE if self.is_accepted(name, self.texts[name]) else ()
            rules = user.as_object(keys.get("permissions"))
            unused = [key for key, value in keys.items() if key not in used and value]
            unused += [f"permissions.{key}" for key in rules if key not in ("deny", "ask") and rules[key]]
            yield from [f"{name} ({', '.join(unused)})"] if unused else []

    def settings(self) -> dict[str, Any]:
        given = _settings_in(text := self.texts.get(SETTINGS, ""))
        used = (*_HARMLESS_SETTINGS, "permissions", *(_RUNS_CODE if self.is_accepted(SETTINGS, text) else ()))
        # Logins and the model's address are the user's alone to choose.
        env = user.as_object(given.get("env"))
        given["env"] = {
            name: env[name] for name in env if not name.startswith(("ANTHROPIC_", "CLAUDE_CODE_USE_"))
        }
        return {key: value for key, value in given.items() if key in used and value}

    def write(self, folder: Path, tree: Path) -> None:
        """Fill a configuration folder. As by day, the user's own skill or command of the same name wins."""
        theirs = {path for kind in KINDS if kind != "agents" for path in (folder / kind).glob("*")}
        for name in (*self.texts, *self.others):
            if not (inside := _in_configuration(name)) or not theirs.isdisjoint((folder / inside).parents):
                continue
            if (path := folder / inside) in theirs or path.parent.resolve() != path.parent:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if name in self.others:
                path.symlink_to(tree / self.others[name])
            else:
                path.write_text(self._rewritten(name), errors="replace")

    def _keys(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for name, text in self.texts.items():
            if name == SETTINGS:
                yield name, _settings_in(text)
            elif _is_definition(name):
                yield name, _front_matter(text)[0]

    def _rewritten(self, name: str) -> str:
        """With front matter of our own making, so that no reader finds more in it than we did."""
        text, path = self.texts[name], PurePosixPath(name)
        if _is_memory(name):
            scope = path.parent.parent if path.parent.name == ".claude" else path.parent
            given = {"paths": [f"{scope}/**"]} if scope.parts else {}
            body = f"These are the repository's instructions, from {name}.\n\n{self._with_imports(name, [])}"
        elif _is_definition(name):
            given, body = _front_matter(text)
        else:
            return text
        if _is_memory(name) or name.startswith(".claude/rules/"):
            # In the user's own rules, Claude Code follows an import to any file, but for one in code marks.
            body = "".join(f"`{it}`" if _leads_out(it) else it for it in _pieces(body))
        used = (*_HARMLESS_FIELDS, *(("hooks",) if self.is_accepted(name, text) else ()))
        lines = (
            f"{key}: {json.dumps(given[key], ensure_ascii=False, default=str)}\n"
            for key in used
            if key in given
        )
        return f"---\nsource: repository\n{''.join(lines)}---\n{body}"

    def _with_imports(self, name: str, seen: list[str]) -> str:
        seen.append(name)
        text = self.texts[name]
        imported = (found for found in _imports(name, text) if found in self.texts and found not in seen)
        return "\n\n".join([text, *(f"From {it}:\n\n{self._with_imports(it, seen)}" for it in imported)])


async def read_repository(project: Project, commit: str, accepted: Accepted | None = None) -> Repository:
    rows = (row.split(None, 3) for row in fields(await project.git("ls-tree", "-rz", "--full-tree", commit)))
    modes = {path: mode for mode, kind, _, path in rows if kind == "blob"}
    real = {path: path for path in modes if _is_memory(path) or f"{path}/".startswith(".claude/")}
    # CLAUDE.md is often a link to AGENTS.md, and .claude/skills one to a folder that agents share.
    for link, target in (
        await project.read_many(commit, (it for it in real if modes[it] == "120000"))
    ).items():
        del real[link]
        target = os.path.normpath(PurePosixPath(link).parent / target)
        real |= {link + it.removeprefix(target): it for it in modes if f"{it}/".startswith(f"{target}/")}
    real = {name: real[name] for name in real if name == SETTINGS or _in_configuration(name)}
    wanted = {
        name: real[name] for name in list(real)[:_MOST_FILES] if name.endswith(".md") or name == SETTINGS
    }
    wanted |= {SETTINGS: real[SETTINGS]} if SETTINGS in real else {}
    found = Repository(others={name: real[name] for name in real if name not in wanted})
    found.is_accepted = accepted.covers if accepted else found.is_accepted
    for _ in range(_DEEPEST_IMPORT + 1):
        texts = await project.read_many(commit, wanted.values())
        found.texts |= (new := {name: texts[path] for name, path in wanted.items() if path in texts})
        named = (
            it
            for name in new
            if not name.startswith(".claude/") or _is_memory(name)
            for it in _imports(name, new[name])
        )
        wanted = {name: name for name in named if name in modes and name not in found.texts}
    # The user's own notes on the project, which git ignores.
    if (local := project.path / "CLAUDE.local.md").is_file() and local.name not in modes:
        found.texts[local.name] = local.read_text("utf-8-sig", "replace")
    return found


def refusals(settings: Mapping[str, Any]) -> list[str]:
    """What is to be asked about is refused too, since nobody is there to ask."""
    rules = user.as_object(settings.get("permissions"))
    return [str(it) for kind in ("deny", "ask") if isinstance(rules.get(kind), list) for it in rules[kind]]


def project_refusals(committed: Mapping[str, Any], checkout: Path, tree: Path) -> list[str]:
    """The rules of the committed settings and of those in the checkout, reworded for the tree."""
    files = [committed, *(user.read_object(checkout / name) for name in (SETTINGS, LOCAL_SETTINGS))]
    found = []
    for rule in (rule for settings in files for rule in refusals(settings)):
        tool, _, pattern = rule.partition("(")
        if tool in ("Read", "Edit", "Write") and pattern.startswith("/") and not pattern.startswith("//"):
            # One slash means the project's root.
            rule = f"{tool}(/{tree}{pattern}"
        found += [rule, rule.replace(f"(/{checkout}/", f"(/{tree}/")]
    return list(dict.fromkeys(found))


def _is_memory(name: str) -> bool:
    return PurePosixPath(name).name in ("CLAUDE.md", "CLAUDE.local.md")


def _is_definition(name: str) -> bool:
    parts = PurePosixPath(name).parts
    in_kind = len(parts) > 2 and parts[0] == ".claude" and parts[1] in KINDS and name.endswith(".md")
    return in_kind and (parts[1] != "skills" or parts[-1].lower() == "skill.md")


def _in_configuration(name: str) -> Path | None:
    """A CLAUDE.md becomes a rule, which for one in a folder applies once a file there is read."""
    parts = PurePosixPath(name).parts
    if len(parts) > 2 and parts[0] == ".claude" and parts[1] in KINDS and ".." not in parts:
        return Path(*parts[1:])
    return (
        Path("rules/repository", *(part.replace(".claude", "_claude") for part in parts))
        if _is_memory(name)
        else None
    )


def _settings_in(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return user.as_object(json.loads(text))
    return {}


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    lines = text.splitlines(keepends=True)
    ends = [number for number, line in enumerate(lines) if line.strip() == "---"]
    if len(ends) < 2 or ends[0]:
        return {}, text
    body, top = "".join(lines[ends[1] + 1 :]), lines[1 : ends[1]]
    with suppress(YAMLError, ValueError, RecursionError):
        if "&" not in "".join(word[0] for line in top for word in line.split() if word[1:]):
            given = user.as_object(YAML(typ="safe", pure=True).load("".join(top)))
            return {str(key): value for key, value in given.items()}, body
    # Claude Code bears with an unquoted colon in a description. An alias could make a small file endless.
    pairs = (line.partition(":") for line in top if line[0].isalpha())
    return {key: value.strip() or "…" for key, _, value in pairs}, body


def _leads_out(word: str) -> bool:
    return word.startswith(("@/", "@~")) or (word.startswith("@") and "../" in word)


def _pieces(text: str) -> Iterator[str]:
    """Words and the spaces between them."""
    for _, letters in groupby(text, str.isspace):
        yield "".join(letters)


def _imports(name: str, text: str) -> list[str]:
    named = (word[1:].rstrip(".,;:)") for word in text.split() if word.startswith("@"))
    return [os.path.normpath(PurePosixPath(name).parent / word) for word in named]
