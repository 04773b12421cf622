"""How each project is set up and checked: from its own files, or detected and offered for saving."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from surrogate.bedtime.detect import detect
from surrogate.bedtime.prompter import Prompter, launched
from surrogate.bedtime.recipe import Recipe
from surrogate.bedtime.record import digest
from surrogate.core.errors import BadInput
from surrogate.store.accepted import DEFAULTS_FILE, Accepted, parse_defaults
from surrogate.store.document import read_text
from surrogate.store.home import Home, write_whole
from surrogate.store.yaml_writer import dumped, round_trip, styled, yaml_text
from surrogate.tasks.project_files import files_to_accept, parse_files
from surrogate.workspace.project import Project

_LABELS = {"setup": "Set-up", "done_when": "Checks", "copy": "Ignored files to bring along"}
_TITLE = "# Defaults for this project's tasks. After a change, `surrogate prefs accept` lets them count.\n"


@dataclass
class Projects:
    home: Home
    prompter: Prompter
    # Digests of the offers that were refused, on earlier evenings or this one.
    declined: list[str]
    # By root, to be written once the night is confirmed.
    to_save: dict[str, dict[str, Any]] = field(default_factory=dict)
    variables: dict[str, list[str]] = field(default_factory=dict)
    # The projects with no defaults of their own, and what else to try in those that kept our guess.
    guessed: set[str] = field(default_factory=set)
    other_ways: dict[str, tuple[Recipe, ...]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    has_accepted_files: bool = False

    def offer_own_files(self, root: str, commit: str) -> bool:
        """Show the project's files that have yet to be accepted. True if it has defaults of its own."""
        files = launched(lambda launcher: files_to_accept(Project(launcher, Path(root)), commit))
        accepted, on_disk = Accepted(self.home, Path(root)), Path(root, DEFAULTS_FILE)
        uncommitted = DEFAULTS_FILE not in files and on_disk.is_file()
        if uncommitted:
            files[DEFAULTS_FILE] = read_text(on_disk)
        new = {name: text for name, text in files.items() if not accepted.covers(name, text)}
        if new and self._accepts(root, new):
            accepted.add(files)
            self.has_accepted_files = True
        elif uncommitted and DEFAULTS_FILE in new:
            self.warnings.append(f"{on_disk} is ignored until you accept it: run `surrogate prefs accept`")
        if DEFAULTS_FILE in files and accepted.covers(DEFAULTS_FILE, files[DEFAULTS_FILE]):
            return True
        return accepted.defaults is not None and (uncommitted or DEFAULTS_FILE not in files)

    def detected(self, root: str, commit: str, given: dict[str, tuple[str, ...]]) -> Recipe:
        """What the flags have `given` is not guessed."""
        detected = launched(lambda launcher: detect(Project(launcher, Path(root)), commit))
        recipe = self._agreed(root, detected.recipe, given)
        self.guessed.add(root)
        is_ours = replace(recipe, copy=()) == replace(detected.recipe, copy=())
        if is_ours and given.keys() <= {"copy"}:
            self.other_ways[root] = detected.other_ways
            self.warnings += detected.warnings
        return recipe

    def _agreed(self, root: str, found: Recipe, given: dict[str, tuple[str, ...]]) -> Recipe:
        offer, recipe = digest(root, asdict(found)), replace(found, **given)
        if offer in self.declined:
            return Recipe(**given)
        if not self.prompter.attended:
            # Such files hold secrets, so they go only where the user has said so.
            for name in [] if "copy" in given else found.copy:
                self.warnings.append(f"{name} is ignored by git and stays behind: `--copy {name}` brings it")
            return replace(recipe, copy=given.get("copy", ()))
        self.prompter.heading(f"How {Path(root).name} is set up and checked")
        if not recipe.done_when:
            self.prompter.say("  No test command was found. Without one, a task can end unverified at best.")
            check = self.prompter.ask("  A command that passes when all is well, or Enter for none:")
            recipe = replace(recipe, done_when=(check,) if check else ())
        while recipe != Recipe():
            self.show(recipe)
            self.prompter.say(f"y: save in {DEFAULTS_FILE}   t: tonight only   e: edit   n: use none", "dim")
            choice = self.prompter.choose("Use these?", "yten", "y")
            if choice == "y" and not Path(root, DEFAULTS_FILE).exists():
                self.keep(root, vars(recipe))
            if choice in "yt":
                return recipe
            recipe = self.edited(recipe) if choice == "e" else Recipe()
        self.declined.append(offer)
        return recipe

    def show(self, recipe: Recipe) -> None:
        for key, label in _LABELS.items():
            self.prompter.say(f"  {label}: {'; '.join(getattr(recipe, key)) or 'none'}")

    def keep(self, root: str, keys: Mapping[str, Any], variables: Sequence[str] = ()) -> None:
        if keys:
            self.to_save.setdefault(root, {}).update(keys)
        if variables:
            self.variables.setdefault(root, []).extend(variables)

    def edited(self, recipe: Recipe) -> Recipe:
        self.prompter.say("  Enter keeps a line, and - empties it.")
        changes: dict[str, tuple[str, ...]] = {}
        for key, label in _LABELS.items():
            old = getattr(recipe, key)
            self.prompter.say(f"  {label}: {(' ' if key == 'copy' else ' && ').join(old) or 'none'}")
            while said := self.prompter.ask("    Change to:"):
                new = (
                    () if said == "-" else tuple(said.replace(",", " ").split()) if key == "copy" else (said,)
                )
                try:
                    changes |= parse_defaults(yaml_text({key: new}), "")
                    break
                except BadInput as error:
                    self.prompter.say(f"    {error.problems[0].what}")
        return replace(recipe, **changes)

    def save(self) -> None:
        for root, names in self.variables.items():
            Accepted(self.home, Path(root)).add_variables(names)
        for root, keys in self.to_save.items():
            path, accepted = Path(root, DEFAULTS_FILE), Accepted(self.home, Path(root))
            old = read_text(path) if path.is_file() else None
            if old is not None and not accepted.covers(DEFAULTS_FILE, old):
                self.prompter.say(
                    f"Warning: nothing is saved in {path}, which you have not accepted", "yellow"
                )
                continue
            text = _with_keys(old, keys)
            try:
                path.parent.mkdir(exist_ok=True)
                write_whole(path, text)
                path.chmod(0o644)
            except OSError as error:
                self.prompter.say(f"Warning: cannot save {path}: {error.strerror}", "yellow")
                continue
            accepted.add({DEFAULTS_FILE: text})
            committed = launched(lambda it: Project(it, Path(root)).read("HEAD", DEFAULTS_FILE))  # noqa: B023
            counts = (
                "It counts whether you commit it or not"
                if committed is None
                else "Commit it, for later nights"
            )
            self.prompter.say(f"Saved {DEFAULTS_FILE} in {Path(root).name}. {counts}.")

    def _accepts(self, root: str, new: dict[str, str]) -> bool:
        if not self.prompter.attended or digest(root, new) in self.declined:
            return False
        self.prompter.heading(f"{Path(root).name} has files of its own for the night")
        try:
            parse_files(Path(root), new)
        except BadInput as error:
            self.prompter.say(f"They cannot be used: {error}", "yellow")
            return False
        for name, text in new.items():
            self.prompter.say(f"--- {name}\n{text.rstrip()}")
        if self.prompter.confirm("Let these count in your nights?", default=False):
            return True
        self.declined.append(digest(root, new))
        return False


def _with_keys(old: str | None, keys: Mapping[str, Any]) -> str:
    """The user's comments and other keys stay."""
    keys, yaml = {key: value for key, value in keys.items() if value}, round_trip()
    if not (document := old and yaml.load(old)):
        return (old or _TITLE) + yaml_text(keys)
    document.update(styled(keys))
    return dumped(yaml, document)
