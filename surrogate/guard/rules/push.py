"""Pushing, by tools other than git."""

from surrogate.guard.patterns import Table

COMMANDS = Table({
    "tf": "publish --push",
    "git-push git-send-pack": "...",
    "git-lfs hg sl bzr brz darcs pijul fossil dvc hub": "push",
    "jj": "git push",
    "svn": "commit|ci|import",
    "p4": "submit",
    "gt": "submit|ss, stack|branch|downstack submit",
    "gh": "repo sync *, repo create --push",
    "lerna": "version !--no-push !--no-git-tag-version",
    "ghstack spr git-review": "...",
    "repo": "upload",
})  # fmt: skip
