"""How each project is set up and checked: from its own files, or detected and offered for saving."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from surrogate.bedtime.detect import Recipe, detect
from surrogate.bedtime.prompter import Prompter, launched
from surrogate.bedtime.record import digest
from surrogate.core.errors import BadInput
from surrogate.store.accepted import DEFAULTS_FILE, Accepted, parse_defaults
from surrogate.store.document import read_text
from surrogate.store.home import Home, write_whole
from surrogate.store.yaml_writer import without_defaults, yaml_text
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
    to_save: dict[str, Recipe] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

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
        elif uncommitted and DEFAULTS_FILE in new:
            self.warnings.append(f"{on_disk} is ignored until you accept it: run `surrogate prefs accept`")
        if DEFAULTS_FILE in files and accepted.covers(DEFAULTS_FILE, files[DEFAULTS_FILE]):
            return True
        return accepted.defaults is not None and (uncommitted or DEFAULTS_FILE not in files)

    def detected(self, root: str, commit: str, given: dict[str, tuple[str, ...]]) -> Recipe:
        """What the flags have `given` is not guessed."""
        found = launched(lambda launcher: detect(Project(launcher, Path(root)), commit))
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
            for key, label in _LABELS.items():
                self.prompter.say(f"  {label}: {'; '.join(getattr(recipe, key)) or 'none'}")
            self.prompter.say(f"y: save in {DEFAULTS_FILE}   t: tonight only   e: edit   n: use none", "dim")
            choice = self.prompter.choose("Use these?", "yten", "y")
            if choice == "y" and not Path(root, DEFAULTS_FILE).exists():
                self.to_save[root] = recipe
            if choice in "yt":
                return recipe
            recipe = self.edited(recipe) if choice == "e" else Recipe()
        self.declined.append(offer)
        return recipe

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
        for root, recipe in self.to_save.items():
            path, text = Path(root, DEFAULTS_FILE), _TITLE + yaml_text(without_defaults(recipe))
            try:
                path.parent.mkdir(exist_ok=True)
                write_whole(path, text)
                path.chmod(0o644)
            except OSError as error:
                self.prompter.say(f"Warning: cannot save {path}: {error.strerror}", "yellow")
                continue
            Accepted(self.home, Path(root)).add({DEFAULTS_FILE: text})
            self.prompter.say(
                f"Saved {DEFAULTS_FILE} in {Path(root).name}. It counts whether you commit it or not."
            )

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
