"""git: which repository it acts on, with what settings, and what each subcommand does there."""

import os
import re
import shlex
from collections.abc import Callable
from fnmatch import fnmatchcase

from surrogate.guard.disk import within
from surrogate.guard.patterns import matches
from surrogate.guard.programs import files
from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.programs.find import SAMPLE
from surrogate.guard.programs.repository import Repository
from surrogate.guard.rules import git as rules
from surrogate.guard.verdict import UNKNOWN, Unclear

_GLOBAL = "-C -c --git-dir --work-tree --namespace --config-env"
_VALUED = "-m --message -F --file --author --date -X --strategy-option --onto -x --exec --grep"


@handles("git")
def _git(call: Call) -> str:
    options, shell = call.options(_GLOBAL, stop=True), call.shell
    if not options.words or (options.words[-1] in ("--help", "-h") and len(options.words) < 4):
        return UNKNOWN
    settings = dict(item.partition("=")[::2] for item in options.values("-c --config-env"))
    for name, key in shell.variables.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            settings[key] = shell.lookup(name.replace("KEY", "VALUE"))
    with shell.apart():
        for folder in options.values("-C"):
            shell.enter(folder)
        elsewhere = options.values("--git-dir --work-tree")
        elsewhere += [
            shell.variables[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if shell.variables.get(name)
        ]
        folders = [path for word in elsewhere for path in shell.paths(word, "outside")] or shell.folders
        call.name, *call.args = options.words
        outputs = [
            _Git(call, Repository(shell, folder.removesuffix("/.git")), settings).judge()
            for folder in folders
        ]
    return outputs[0]


class _Git:
    def __init__(self, call: Call, repository: Repository, settings: dict[str, str]) -> None:
        self.verb, self.args, self.shell = call.name, call.args, call.shell
        self.words = [self.verb, *self.args]
        self.call = Call(call.shell, "git", self.words, call.stdin, "git")
        self.repository, self.settings = repository, settings

    def judge(self) -> str:
        if UNKNOWN in self.verb:
            raise Unclear("push", "The guard cannot tell which git command this is")
        if self.verb not in rules.BUILT_IN and (alias := self._alias()):
            return self._run_alias(alias, self.args)
        options = Options(self.args, _VALUED)
        self._check_outputs()
        if self._only_reads(options):
            return self._output(options)
        for table, line, how in rules.ANYWHERE:
            if matches(table, self.words):
                raise self.call.crosses(line, how)
        self._follow_commands(options)
        if self.verb == "config":
            self._config()
        if self.verb in ("clone", "init"):
            self._create()
        elif not self.repository.is_scratch:
            self._check_change(options)
        elif self.verb in rules.MOVES_BRANCH:  # a temporary worktree shares the project's branches
            self._move_branch(self.shell.branches.get(self.repository.root, "HEAD"))
        return UNKNOWN

    def _alias(self) -> str | None:
        return self.settings.get(f"alias.{self.verb}") or self.repository.alias(self.verb)

    def _run_alias(self, alias: str, args: list[str]) -> str:
        return self.call.script(
            f"{alias[1:] if alias.startswith('!') else 'git ' + alias} {shlex.join(args)}"
        )

    def _only_reads(self, options: Options) -> bool:
        if options.has("--dry-run") or (self.verb in rules.DRY_RUN_BY_N and options.has("-n")):
            return not options.has("--no-dry-run")
        if self.verb == "config":
            words = Options(self.args, "-f --file --type --default").words
            changes = options.has("--unset --unset-all --remove-section --rename-section -e --edit")
            reads = options.has("--get --get-all --get-regexp --get-urlmatch") or words[:1] in (
                ["get"],
                ["list"],
            )
            return not changes and (reads or (len(words) < 2 and words != ["edit"]))
        if self.verb in ("branch", "tag"):
            return not options.has("-d -D --delete") and (not options.words or options.has(rules.LISTING))
        return self.verb in rules.READS or (
            UNKNOWN not in self.args[:1] and matches(rules.READ_FORMS, self.words)
        )

    def _check_outputs(self) -> None:
        flags = "--output" + " -o --output-directory" * (self.verb in ("archive", "format-patch"))
        paths = Options(self.args, flags).values(flags)
        for path in paths + self.args[1:2] * (self.words[:2] == ["bundle", "create"]):
            self.shell.write(path)

    def _output(self, options: Options) -> str:
        repository, disk = self.repository, self.shell.disk
        if repository.zone != "tree":
            return UNKNOWN
        known = {
            "--show-toplevel": lambda: repository.root,
            "--git-dir": lambda: repository.git_folder,
            "--absolute-git-dir": lambda: repository.git_folder,
            "--git-common-dir": lambda: repository.common_folder,
            "--git-path": lambda: os.path.join(repository.common_folder, self.args[-1]),
            "--show-current": lambda: repository.branch,
            "--abbrev-ref": lambda: repository.branch,
        }
        if asked := next((name for name, _ in options.given if name in known), None):
            return known[asked]() + "\n"
        if self.verb == "ls-files" and options.has("-i --ignored") and not disk.policy.preexisting:
            return "ignored\n"
        if self.verb == "ls-files" and not options.given:
            wanted = [
                disk.relative(disk.real(self.shell.absolute(word)[0]))
                for word in options.words
                if UNKNOWN not in word
            ]
            found = (
                name
                for name in disk.policy.tracked
                if not wanted
                or any(not spec or within(name, spec) or fnmatchcase(name, spec) for spec in wanted)
            )
            return "".join(f"{disk.tree}/{name}\n" for name in sorted(found)[:SAMPLE])
        lists_files = self.verb == "ls-files" or options.has("--name-only -l")
        return (
            f"./{UNKNOWN}\n" if lists_files else "1\n" if self.verb in ("rev-parse", "describe") else UNKNOWN
        )

    def _follow_commands(self, options: Options) -> None:
        if self.words[:2] == ["bisect", "run"]:
            self.call.run(self.args[1:])
        elif self.verb == "submodule" and "foreach" in self.args:
            self.call.script(" ".join(Options(self.args[self.args.index("foreach") + 1 :], stop=True).words))
        elif self.verb == "rebase":
            for text in options.values("-x --exec"):
                self.call.script(text)

    def _config(self) -> None:
        options = Options(self.args, "-f --file --type")
        key, *values = options.words[options.words[:1] in (["set"], ["unset"], ["remove-section"]) :] or [
            "core"
        ]
        if options.has("-f --file"):
            self.shell.write(options.value("-f --file"))
        elif self.repository.is_scratch and not options.has("--global --system"):
            return
        elif rules.GUARDED_SETTINGS.fullmatch(key) or UNKNOWN in key:
            raise self.call.crosses("tamper", "changes where git pushes, or which hooks and programs it runs")
        elif options.has("--global --system"):
            self.shell.write(
                f"{self.shell.lookup('HOME')}/.gitconfig" if options.has("--global") else "/etc/gitconfig"
            )
        elif key.lower().startswith("alias.") and values:
            self._run_alias(values[0], [])

    def _create(self) -> None:
        words = Options(self.args, "-b --branch --depth -o -c --reference --filter -j --template").words
        folder = words[self.verb == "clone" :][:1] or [
            os.path.basename("".join(words)).removesuffix(".git") or "."
        ]
        self._make_folder(folder[0], "scratch")

    def _make_folder(self, folder: str, branch: str) -> None:
        self.shell.write(folder)
        for path in self.shell.paths(folder, "outside"):
            self.shell.disk.made.add(path)
            if path != self.shell.disk.tree:
                self.shell.branches[path] = branch

    def _check_change(self, options: Options) -> None:
        repository = self.repository
        if repository.root.startswith(UNKNOWN):
            raise Unclear("outside", "The guard cannot tell which repository git would change")
        if repository.zone == "home":
            raise self.call.crosses("tamper", "changes the surrogate's home")
        self._check_hooks(options)
        for table, line, how in rules.IN_THE_PROJECT:
            if matches(table, self.words):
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
        if not policy.lift_delete or policy.in_place:
            raise self.call.crosses("delete", "discards uncommitted work (`git stash` would keep it)")
        for path in paths:
            self.shell.write(path)

    def _move_branch(self, name: str) -> None:
        if self.repository.belongs_to_user(name):
            raise self.call.crosses("land", f"moves the user's branch {name}")

    def _on_reset(self) -> None:
        options = Options(self.args)
        if options.has("--hard --merge"):
            self._discard([])
        if options.words and options.words[0] != "HEAD" and not self._is_path(options.words[0]):
            self._move_branch(self.repository.branch)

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
        if options.has("-x -X") and any(within(file, path) for file in copied for path in paths):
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
        for name in Options(self.args, _VALUED).words[1:2]:
            self._move_branch(name)

    def _on_worktree(self) -> None:
        options = Options(self.args, "-b -B --reason")
        action, folder, start = [*options.words, "", "", ""][:3]
        if action == "add":
            self._move_branch(options.value("-B"))
            self._make_folder(folder, options.value("-b -B") or start or "HEAD")
        elif action == "move":
            self.shell.move(folder, start)
        elif action == "remove":
            zones = {self.shell.disk.zone(path) for path in self.shell.paths(folder, "delete")}
            if zones != {"scratch"}:
                raise self.call.crosses("delete", "removes a worktree")
