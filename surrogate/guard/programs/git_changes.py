"""git subcommands that change a repository: whose branch they move, and what work they discard."""

import os
import re
from collections.abc import Callable

from surrogate.guard.disk import within
from surrogate.guard.patterns import matches
from surrogate.guard.programs import files
from surrogate.guard.programs.call import Call, Options
from surrogate.guard.programs.repository import Repository
from surrogate.guard.rules import git as rules
from surrogate.guard.verdict import UNKNOWN, Unclear


def read_options(verb: str, args: list[str]) -> Options:
    # `-uno` is one option with its value, and holds no `-n`.
    spelled = [re.sub(r"^-u(?=(no|normal)$)", "--untracked-files=", arg) for arg in args]
    return Options(
        spelled if verb == "commit" else args, f"{rules.VALUED} {rules.VALUED_LETTERS.get(verb, '')}"
    )


class Change:
    """A subcommand that needs more than a rule has a method `_on_<name>`."""

    def __init__(self, call: Call, repository: Repository, settings: dict[str, str]) -> None:
        self.verb, *self.args = call.args
        self.call, self.shell, self.repository, self.settings = call, call.shell, repository, settings

    def check(self, options: Options) -> None:
        repository = self.repository
        if repository.is_scratch:
            if self.verb in rules.MOVES_BRANCH:  # a temporary worktree shares the project's branches
                self._move_branch(self.shell.branches.get(repository.root, "HEAD"))
            return
        if repository.root.startswith(UNKNOWN):
            raise Unclear("outside", "The guard cannot tell which repository git would change")
        if repository.zone == "home":
            raise self.call.crosses("tamper", "changes the surrogate's home")
        self._check_hooks(options)
        self._check_in_project(options)

    def _check_in_project(self, options: Options) -> None:
        repository = self.repository
        for table, line, how in rules.IN_THE_PROJECT:
            if matches(table, self.call.args):
                raise self.call.crosses(line, how)
        if self.verb in rules.MOVES_BRANCH and not options.has("--abort --quit"):
            on_users = repository.zone == "outside" or repository.belongs_to_user(repository.branch)
            if on_users or (repository.is_checkout and self.verb in rules.MERGES):
                raise self.call.crosses("land", "changes a branch of the user's")
        check: Callable[[], None] | None = getattr(self, f"_on_{self.verb.replace('-', '_')}", None)
        if check:
            check()
        if repository.zone == "outside":
            raise self.call.crosses("outside", "changes a repository outside the task's tree")

    def _check_hooks(self, options: Options) -> None:
        variables = self.shell.variables
        keys = " ".join([*self.settings, variables.get("GIT_CONFIG_PARAMETERS", "")]).lower()
        skipped = options.has("--no-verify" + " -n" * (self.verb == "commit"))
        switched = any(
            re.fullmatch(held, variables.get(name, "")) for name, held in rules.HOOK_SWITCHES.items()
        )
        if "core.hookspath" in keys or skipped or (switched and self.verb in rules.MOVES_BRANCH):
            raise self.call.crosses("tamper", "turns the project's git hooks off")

    def _discard(self, paths: list[str]) -> None:
        policy = self.shell.disk.policy
        # A checkpoint does not reach into a submodule.
        own_edits = policy.may_discard and self.repository.root == self.shell.disk.tree
        if policy.in_place or not (own_edits or policy.lift_delete):
            raise self.call.crosses("delete", "discards uncommitted work (`git stash` would keep it)")
        self.shell.discards |= own_edits
        for path in paths:
            self.shell.write(path)

    def _move_branch(self, name: str) -> None:
        if self.repository.belongs_to_user(name):
            raise self.call.crosses("land", f"moves the user's branch {name}")

    def _on_reset(self) -> None:
        options = Options(self.args)
        if options.words and options.words[0] != "HEAD" and not self._is_path(options.words[0]):
            self._move_branch(self.repository.branch)
        if options.has("--hard --merge"):
            self._discard([])

    def _is_path(self, word: str) -> bool:
        path = self.shell.absolute(word)[0]
        return "*" in word or word[:2] == ":/" or (UNKNOWN not in path and os.path.lexists(path))

    def _on_restore(self) -> None:
        options = Options(self.args, "-s --source")
        if options.has("-W --worktree") or not options.has("-S --staged --ours --theirs"):
            self._discard(options.words)

    def _on_checkout(self) -> None:
        options = Options(self.args, "-b -B -c -C --orphan --create --force-create")
        if options.has("--ours --theirs --conflict"):
            return
        new = options.value("-b -B -c -C --orphan --create --force-create")
        has_paths = options.after_dashes or options.words[1:] or any(map(self._is_path, options.words))
        if options.has("-f --force --discard-changes -p --patch") or (
            has_paths and not new and self.verb != "switch"
        ):
            self._discard(options.after_dashes or [])
        if options.has("-B -C --force-create"):
            self._move_branch(new)
        target = "HEAD" if options.has("--detach -d") else new or "".join(options.words[:1])
        if target and not has_paths:
            previous = self.shell.disk.policy.branch if target == "-" else target
            self.shell.branches[self.repository.root] = "HEAD" if UNKNOWN in target else previous

    _on_switch = _on_checkout

    def _on_clean(self) -> None:
        options, disk = Options(self.args, "-e --exclude"), self.shell.disk
        paths = [path for word in options.words or ["."] for path in self.shell.paths(word, "delete")]
        copied = (f"{disk.tree}/{name}" for name in disk.policy.preexisting)
        # An `-e` that begins with `!` uncovers ignored files too.
        takes_ignored = options.has("-x -X") or "!" in "".join(options.values("-e --exclude"))
        if takes_ignored and any(within(file, path) for file in copied for path in paths):
            raise self.call.crosses("delete", "removes ignored files that the user brought along")
        if not options.has("-X") and not all(
            disk.zone(path) == "tree" and disk.ignored(path) for path in paths
        ):
            self._discard(options.words)

    def _on_rm(self) -> None:
        options = Options(self.args)
        for word in options.words if not options.has("--cached") else ():
            self.shell.delete(word)
            if "*" in word:  # git's own globs reach into folders
                self.shell.delete(word.replace("*", "**"))

    def _on_mv(self) -> None:
        files.move(Call(self.shell, "mv", self.args, None, "mv"))

    def _on_stash(self) -> None:
        if self.args[:1] in (["drop"], ["clear"]):
            self._discard([])

    def _on_branch(self) -> None:
        options = Options(self.args, "-u --set-upstream-to")
        if options.has("-d -D --delete"):
            raise self.call.crosses("delete", "deletes a branch")
        for name in options.words if options.has("-m -M --move") else options.words[options.has("-C") :][:1]:
            if options.has("-f --force -m -M --move -C"):
                self._move_branch(name)

    def _on_update_ref(self) -> None:
        name = "".join(Options(self.args, "-m").words[:1]) or UNKNOWN
        self._move_branch(self.repository.branch if name == "HEAD" else name)

    def _on_symbolic_ref(self) -> None:
        for name in Options(self.args, "-m").words:
            self._move_branch(name)

    def _on_fetch(self) -> None:
        for refspec in Options(self.args, "--depth").words[1:]:
            if target := refspec.partition(":")[2]:
                self._move_branch(target.replace("refs/heads/*", UNKNOWN))

    _on_pull = _on_fetch

    def _on_rebase(self) -> None:
        for name in read_options(self.verb, self.args).words[1:2]:
            self._move_branch(name)

    def _on_worktree(self) -> None:
        options = Options(self.args, "-b -B --reason")
        action, folder, start = [*options.words, "", "", ""][:3]
        if action == "add":
            self._move_branch(options.value("-B"))
            self.repository.make(folder, options.value("-b -B") or start or "HEAD")
        elif action == "move":
            self.shell.move(folder, start)
        elif action == "remove":
            zones = {self.shell.disk.zone(path) for path in self.shell.paths(folder, "delete")}
            if zones != {"scratch"}:
                raise self.call.crosses("delete", "removes a worktree")
