"""A git repository, known from its files alone: git itself would run whatever their config names."""

import os
import re
from functools import cached_property

from surrogate.guard.disk import read_text, within
from surrogate.guard.shell.state import State
from surrogate.guard.verdict import UNKNOWN

_USERS_BRANCHES = re.compile(
    r"main|master|trunk|develop|dev|production|prod|staging|stable|gh-pages|release(/.*)?"
)


class Repository:
    def __init__(self, shell: State, folder: str) -> None:
        self.shell, disk = shell, shell.disk
        self.zone = "outside" if UNKNOWN in folder else disk.zone(folder)
        self.root = folder
        while self.zone == "tree" and self.root != disk.tree and not self._starts_here():
            self.root = os.path.dirname(self.root)
        # A throwaway repository, in the temporary folder or among the tree's ignored files.
        nested = self.zone == "tree" and self.root != disk.tree and not disk.policy.in_place
        self.is_scratch = self.zone == "scratch" or (nested and not disk.is_users(self.root))

    def _starts_here(self) -> bool:
        return self.root in self.shell.branches or os.path.lexists(f"{self.root}/.git")

    @cached_property
    def git_folder(self) -> str:
        pointer = read_text(f"{self.root}/.git").removeprefix("gitdir:").strip()
        return os.path.normpath(os.path.join(self.root, pointer or ".git"))

    @cached_property
    def common_folder(self) -> str:
        return os.path.normpath(
            os.path.join(self.git_folder, read_text(f"{self.git_folder}/commondir").strip())
        )

    @property
    def branch(self) -> str:
        return self.shell.branches.get(self.root) or self._checked_out or self.shell.disk.policy.branch

    @cached_property
    def _checked_out(self) -> str:
        return read_text(f"{self.git_folder}/HEAD").strip().removeprefix("ref: refs/heads/")

    @property
    def is_checkout(self) -> bool:
        """Whether this is the user's own checkout, and not a worktree that the task made inside it."""
        disk = self.shell.disk
        return disk.policy.in_place and within(self.root, disk.tree) and self.git_folder == self.common_folder

    def belongs_to_user(self, branch: str) -> bool:
        policy, branch = self.shell.disk.policy, branch.removeprefix("refs/heads/")
        if branch == (policy.branch or (self.is_checkout and self._checked_out)):
            return False
        # A team-flow root need not be a repository, and then there is no base.
        return (
            (bool(branch) and branch == policy.base)
            or UNKNOWN in branch
            or bool(_USERS_BRANCHES.fullmatch(branch))
        )

    def make(self, folder: str, branch: str) -> None:
        """Note a clone or worktree that the command creates."""
        self.shell.write(folder)
        for path in self.shell.paths(folder, "outside"):
            self.shell.disk.made.add(path)
            if path != self.shell.disk.tree:
                self.shell.branches[path] = branch

    def alias(self, name: str) -> str | None:
        home = self.shell.disk.user_home
        for path in (f"{self.common_folder}/config", f"{home}/.gitconfig", f"{home}/.config/git/config"):
            for section in re.findall(r"(?im)^[ \t]*\[alias\](.*(?:\n(?![ \t]*\[).*)*)", read_text(path)):
                if found := re.search(
                    rf"(?im)^[ \t]*{re.escape(name)}[ \t]*=(.*)", section.replace("\\\n", " ")
                ):
                    return re.sub(r'\\(.)|"', lambda escape: escape[1] or "", found[1].strip())
        return None
