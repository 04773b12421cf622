"""Starting a library in three ways. Nothing goes into it that the user has not accepted."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from surrogate.agents.registry import billing, judge_for, keys_at_hand, login_problem
from surrogate.bedtime.init.distil import distil
from surrogate.bedtime.init.instructions import (
    ANY_CHOICE,
    Instructions,
    instruction_files,
    read_instructions,
    worded_rules,
)
from surrogate.bedtime.init.interview import interview, open_topics
from surrogate.bedtime.init.starters import choose_starters, open_starters, what_it_prefers
from surrogate.bedtime.lending import confirm_lending
from surrogate.bedtime.prompter import Prompter, launched, numbers_in
from surrogate.core.agent_table import JUDGE_NAMES
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.mandate import Mandate
from surrogate.core.naming import suggestion, unused_id
from surrogate.core.preferences import Library, Preference
from surrogate.core.text import folded, one_line
from surrogate.store.home import Home
from surrogate.store.library import add_entries, load_library
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

WAYS = ("starters", "rules", "interview")
_ALL, _NONE = ("all", "a", "y", "yes", "全部"), ("", "none", "n", "no")
_TITLES = {
    "starters": "Starter entries",
    "rules": "Rules from your CLAUDE.md and AGENTS.md files",
    "interview": "The interview",
}


def start_library(
    home: Home, prompter: Prompter, folder: Path, ways: Collection[str] = WAYS, *, use_model: bool = True
) -> None:
    if "starters" in ways:
        choose_starters(home, prompter)
    if "rules" in ways and (files := _files(prompter, folder)):
        rules = {file: list(worded_rules(file)) for file in files}
        if use_model:
            _distil_if_wanted(home, prompter, rules)
        _offer(
            home, prompter, "rules", _new(load_library(home), (r for each in rules.values() for r in each))
        )
    if "interview" in ways and (topics := open_topics(load_library(home))):
        question = f"\nA short interview on how you decide: {len(topics)} topics. Take it now?"
        if len(ways) == 1 or prompter.confirm(question, default=True):
            interview(home, prompter, load_library(home))
    _sum_up(home, prompter)


def list_proposals(home: Home, prompter: Prompter, folder: Path, ways: Collection[str]) -> None:
    for way, proposals in _proposals(home, prompter, folder).items():
        if way in ways and proposals:
            prompter.heading(_TITLES[way])
            for name, entry in proposals.items():
                _show(prompter, f"{name}:", entry)
    prompter.say("\nNothing was added: there is no terminal to ask on. Add entries with --accept ID.")


def accept_named(
    home: Home, prompter: Prompter, folder: Path, names: Sequence[str], red_lines: Sequence[str]
) -> None:
    proposals, had = _proposals(home, prompter, folder), {entry.id for entry in load_library(home).entries}
    by_name = {name: entry for group in proposals.values() for name, entry in group.items()}
    chosen: dict[str, Preference] = {}
    for name in names:
        if name in ("starters", "rules"):
            # A guess, or a starter's other side, is accepted only by its own name.
            usual = {key: e for key, e in proposals[name].items() if key == e.id and not e.guess}
            chosen |= {key: entry for key, entry in usual.items() if f"{key}=2" not in names}
        elif name in by_name:
            if chosen.setdefault(by_name[name].id, by_name[name]) != by_name[name]:
                raise BadInput(
                    Problem(f"`{by_name[name].id}` is answered twice", "accept one of its choices")
                )
        elif name.partition("=")[0] in had:
            prompter.say(f"Your library has {name.partition('=')[0]} already, and it stays as it is.")
        else:
            raise BadInput(Problem(f"nothing is proposed as `{name}`", suggestion(name, by_name)))
    add_entries(home, chosen.values(), red_lines)
    _sum_up(home, prompter)


def import_instructions(home: Home, prompter: Prompter, path: Path) -> None:
    """Add the rules that a CLAUDE.md states plainly. A repository's bind that project alone."""
    path = path.absolute()
    root = launched(lambda launcher: Project(launcher, path.parent).root())
    is_users_own = (path, None) in instruction_files(None)
    file = read_instructions(path, None if is_users_own or not root else str(root))
    rules = _new(load_library(home), worded_rules(file))
    add_entries(home, stated := [rule for rule in rules if not rule.guess])
    for rule in stated:
        _show(prompter, "Added:", rule)
    prompter.say(f"Rules added from {path.name}: {len(stated)}.")
    if guesses := len(rules) - len(stated):
        prompter.say(f"{guesses} more may be rules. Choose among them with `surrogate init --only rules`.")


def _proposals(home: Home, prompter: Prompter, folder: Path) -> dict[str, dict[str, Preference]]:
    """By way and name. No model is asked, so the names are the same from one run to the next."""
    library = load_library(home)
    rules = _new(library, (rule for file in _files(prompter, folder) for rule in worded_rules(file)))
    return {
        "starters": {
            name: side
            for sides in open_starters(library)
            for name, side in zip((sides[0].id, f"{sides[0].id}=2"), sides, strict=True)
        },
        "rules": {entry.id: entry for entry in rules},
        "interview": {
            f"{topic.id}={number}": topic.entry([choice])
            for topic in open_topics(library)
            for number, choice in enumerate(topic.choices, 1)
        },
    }


def _files(prompter: Prompter, folder: Path) -> list[Instructions]:
    files = []
    root = launched(lambda launcher: Project(launcher, folder).root())
    for path, project in instruction_files(root or folder.resolve()):
        try:
            files.append(read_instructions(path, project))
        except BadInput as error:
            prompter.say(f"Passed over {error}", "yellow")
    return files


def _new(library: Library, rules: Iterable[Preference]) -> list[Preference]:
    """Those that the library lacks, each with an id of its own."""
    taken = {entry.id for entry in library.entries}
    said = {(entry.project, folded(entry.prefer)) for entry in library.entries}
    quoted = "\n".join(folded(entry.why or "") for entry in library.entries)
    new = []
    for rule in rules:
        words = folded(rule.prefer)
        if (
            said.isdisjoint({(None, words), (rule.project, words)})
            and folded(rule.why or words) not in quoted
        ):
            new.append(replace(rule, id=unused_id(rule.id, taken)))
            taken.add(new[-1].id)
            said.add((rule.project, words))
    return new


async def logged_in_judge(launcher: Launcher) -> Mandate | None:
    """The first agent that can log in, as a judge. A subscription comes before a key."""
    for with_key in (False, True):
        for agent in JUDGE_NAMES:
            keys = keys_at_hand(agent) if with_key else ()
            if (keys or not with_key) and not await login_problem(agent, launcher, keys):
                return Mandate(tasks=(), judge=agent, pass_env=keys)
    return None


def _distil_if_wanted(home: Home, prompter: Prompter, rules: dict[Instructions, list[Preference]]) -> None:
    if not (reader := launched(logged_in_judge)):
        return
    free = billing(str(reader.judge), reader.pass_env) == "subscription"
    prompter.heading(f"Found {', '.join(file.source(1).removesuffix(':1') for file in rules)}")
    how = "on your subscription" if free else "billed by use"
    if not prompter.confirm(f"Let {reader.judge} draw rules from them, {how}?", default=free):
        return
    try:
        confirm_lending(home, prompter, [str(reader.judge)], reader.pass_env)
    except SurrogateError:
        prompter.say("They are read by their wording alone.")
        return

    async def one(file: Instructions, launcher: Launcher) -> None:
        try:
            if model := judge_for(reader, launcher):
                rules[file] = await distil(file, model)
        except SurrogateError as error:
            prompter.say(f"{file.path.name} is read by its wording alone: {one_line(str(error))}", "yellow")

    prompter.wait_for(
        {"Drawing rules": lambda launcher: asyncio.gather(*(one(file, launcher) for file in rules))}
    )


def _offer(home: Home, prompter: Prompter, way: str, entries: list[Preference]) -> None:
    if not entries:
        return
    prompter.heading(_TITLES[way])
    for number, entry in enumerate(entries, 1):
        _show(prompter, f"{number:>2}.", entry)
    while (
        said := folded(prompter.ask("Accept which? all, numbers such as 1 3-5, or Enter for none:"))
    ) not in _NONE:
        numbers = list(range(1, len(entries) + 1)) if said in _ALL else numbers_in(said, len(entries))
        if numbers:
            add_entries(home, [entries[number - 1] for number in numbers])
            return
        prompter.say(f"The numbers go from 1 to {len(entries)}.")


def _show(prompter: Prompter, label: str, entry: Preference) -> None:
    prefer = what_it_prefers(entry)
    guess = " [a guess, so it only leans]" * entry.guess
    if entry.situation.startswith(ANY_CHOICE):
        prompter.say(f"  {label} {prefer}{guess}")
    else:
        prompter.say(f"  {label} {entry.situation}{guess}")
        prompter.say(f"        {prefer}", "cyan")
    if entry.source and ":" in entry.source:
        prompter.say(
            f"        From {entry.source}{', for this project only' if entry.project else ''}", "dim"
        )


def _sum_up(home: Home, prompter: Prompter) -> None:
    library = load_library(home)
    count, own = len(library.entries), len(library.red_lines)
    red_lines = f" and {own} red line{'s' * (own > 1)} of your own" if own else ""
    entries = f"{count} {'entry' if count == 1 else 'entries'}"
    prompter.say(f"\nYour library has {entries}{red_lines}: see `surrogate prefs list`.")
