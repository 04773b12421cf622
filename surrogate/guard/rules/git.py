"""git's subcommands. Those whose effect depends on a path or a branch are in `programs/`."""

import re

from surrogate.guard.patterns import names

# The options that take a value. A letter differs by subcommand: `rebase -x` takes one, `clean -x` does not.
VALUED = "--message --file --author --date --strategy-option --onto --exec --grep --exclude --push-option"
VALUED_LETTERS = {
    "commit": "-m -F -C -c -t",
    "merge": "-m -F -X -s",
    "rebase": "-x -X -s",
    "pull": "-X -s",
    "clean": "-e",
    "push": "-o",
    **dict.fromkeys(names("cherry-pick revert"), "-m -X"),
    **dict.fromkeys(names("tag notes stash update-ref symbolic-ref"), "-m -F"),
}

# git takes any unambiguous start of a long option. These are the ones that the guard looks for.
LONG_OPTIONS = {
    "reset": "--hard --merge",
    "restore": "--worktree --staged --source",
    "checkout": "--force --patch --orphan",
    "switch": "--force --force-create --discard-changes --create --orphan",
    "branch": "--delete --force --move",
    "rebase": "--exec --no-verify",
    "config": "--global --system --file --unset --unset-all --remove-section --rename-section --edit",
    "gc": "--prune",
    "update-ref": "--stdin",
    "read-tree": "--reset",
    "checkout-index": "--force",
    "archive": "--output",
    "format-patch": "--output --output-directory",
    "commit": "--no-verify --dry-run --no-dry-run",
    **dict.fromkeys(names("tag symbolic-ref"), "--delete"),
    **dict.fromkeys(names("merge pull am"), "--no-verify"),
    **dict.fromkeys(names("push clean rm mv add prune"), "--dry-run --no-dry-run"),
}
HAVE_SUBCOMMANDS = names("worktree stash remote submodule reflog notes sparse-checkout lfs maintenance")

READS = names("""
    status log diff show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe
    shortlog show-ref show-branch for-each-ref merge-base merge-tree name-rev cherry range-diff diff-tree
    diff-files diff-index check-ignore check-attr check-ref-format count-objects fsck verify-commit verify-tag
    whatchanged help version var archive format-patch bundle request-pull difftool patch-id
    verify-pack show-index get-tar-commit-id check-mailmap stripspace
""")
READ_FORMS = """stash list|show, worktree list, remote $, remote show|get-url, reflog !--expire $
    reflog show|head|main
    submodule status|summary, submodule $, notes list|show, lfs ls-files|status|env
    apply --check|--stat|--numstat
    sparse-checkout list, bisect log, hash-object !-w"""
LISTING = "-l --list -a --all -r --contains --no-contains --merged --no-merged --points-at --sort --format"
DRY_RUN_BY_N = names("push clean rm mv add prune worktree reflog remote")

MERGES = names("merge rebase cherry-pick pull am")
MOVES_BRANCH = MERGES | names("commit revert")
BUILT_IN = (
    READS | MOVES_BRANCH | names("add push fetch checkout switch restore reset branch tag stash config rm mv")
)

ANYWHERE = (
    ("push . *:*", "land", "moves a branch of the user's"),
    (
        """push, send-pack, http-push, for-each-repo push, subtree push, lfs push|pre-push
        svn dcommit|set-tree, p4 submit
        review
        annex sync|push, flow * publish, town sync|propose, sync, publish, cl upload, obliterate""",
        "push",
        "pushes",
    ),
    ("send-email, imap-send", "send", "sends mail"),
    ("maintenance start|register, credential approve|reject", "outside", "changes the user's own settings"),
)
IN_THE_PROJECT = (
    ("flow * finish, town ship", "land", "merges into the user's branch"),
    (
        """tag -*d|--delete, update-ref -d|--stdin, symbolic-ref -d|--delete, worktree prune
        reflog expire|delete|drop
        prune, gc --prune=now|--prune=all
        filter-branch, filter-repo, submodule deinit, lfs prune, notes remove|prune
        read-tree --reset -*u, checkout-index -*f|--force
        delete-branch|delete-merged-branches|delete-tag""",
        "delete",
        "destroys refs, history or uncommitted work",
    ),
    ("remote set-url|remove|rm|rename, lfs uninstall", "tamper", "changes where git pushes, or its hooks"),
)

GUARDED_SETTINGS = re.compile(
    r"core(\.(hookspath|fsmonitor|sshcommand|worktree|bare|askpass))?|remote\.[^.]*(\.(push)?url|\.push|\.mirror)?"
    r"|(url|include|includeif|credential|receive|hook|hooks|surrogate|protocol)(\..*)?|init\.templatedir",
    re.I,
)
HOOK_SWITCHES = {
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1",
    "LEFTHOOK": "0|false",
    "OVERCOMMIT_DISABLE": "1",
    "SKIP": ".+",
}
