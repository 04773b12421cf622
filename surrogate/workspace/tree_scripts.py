"""The shell behind a tree's operations. `ConfinedGit` defines `git`, `$dir` and a few helpers."""

from surrogate.workspace.confined_git import START

_CHECKPOINT_SUBJECT = "surrogate: checkpoint"

# Works on a second name for the index, so the worker's stays as it is and its cached file times still count.
# Git replaces an index and never writes into one.
_SNAPSHOT = f"""\
content() (
    export GIT_INDEX_FILE="$dir/surrogate-index-$key"
    trap 'rm -f "$GIT_INDEX_FILE"' EXIT
    [ ! -f "$dir/index" ] || ln "$dir/index" "$GIT_INDEX_FILE" 2>/dev/null ||
        cp -p "$dir/index" "$GIT_INDEX_FILE"
    add_all || exit
    untrack_copied && git write-tree
)
pin() {{
    files=$(content)
    merging=; [ ! -f "$dir/MERGE_HEAD" ] || merging="-p MERGE_HEAD"
    pinned=$(git commit-tree --no-gpg-sign -p HEAD $merging -m '{_CHECKPOINT_SUBJECT}' "$files")
    git update-ref "$1" "$pinned"
}}
key=$1
shift
"""

# These take a unique key first.
FINGERPRINT = _SNAPSHOT + "content"
CHECKPOINT = _SNAPSHOT + 'pin "$1"; echo "$pinned"'

# Git cannot remove a file from a folder that a worker has made read-only. It records no folder's mode.
_OPEN_FOLDERS = "find . -type d ! -perm -700 -exec chmod u+rwx {} \\; || :"

# Only what a snapshot holds is removed. The second round is for files that only the newer .gitignore hid.
RESTORE = (
    _SNAPSHOT
    + f"""\
{_OPEN_FOLDERS}
target=$(git rev-parse --verify --end-of-options "$2^{{commit}}")
for ref in "$1" "$1-ignored"; do
    pin "$ref"
    git read-tree --reset "$pinned"
    git read-tree --reset -u "$target"
done
rm -rf "$dir/rebase-merge" "$dir/rebase-apply" "$dir/sequencer" "$dir/MERGE_HEAD"
if [ "$(git log -1 --format=%s "$target" --)" = '{_CHECKPOINT_SUBJECT}' ]; then
    git reset -q "$target^" --
    git rev-parse -q --verify "$target^2" > "$dir/MERGE_HEAD" || rm "$dir/MERGE_HEAD"
else
    git reset -q "$target" --
fi
"""
)

# The paths come on standard input: bubblewrap takes only 9,000 arguments.
REVERT = (
    _SNAPSHOT
    + f"{_OPEN_FOLDERS}\n"
    + """\
cat > "$dir/surrogate-paths"
pin "$1"
base=$(git rev-parse --verify --end-of-options "$2^{commit}")
add_all
untrack_copied
git rm -rfq --ignore-unmatch --pathspec-from-file="$dir/surrogate-paths" --pathspec-file-nul
xargs -0 git --literal-pathspecs ls-tree -rz --name-only "$base" -- \\
    < "$dir/surrogate-paths" > "$dir/surrogate-old"
[ ! -s "$dir/surrogate-old" ] ||
    git checkout -q "$base" --pathspec-from-file="$dir/surrogate-old" --pathspec-file-nul
"""
)

SYNC_SUBMODULES = (
    "[ ! -f .gitmodules ] || git submodule --quiet update --no-fetch --checkout --recursive || :"
)

# Prints nothing when there is nothing to commit.
STAGE = """\
add_all
untrack_copied
[ ! -f "$dir/MERGE_HEAD" ] && git diff-index --cached --quiet HEAD -- || git write-tree
"""

# Prints why a commit made now would not be the finished work, or nothing.
OBJECTIONS = """\
marked=$(git diff-files -z --name-only --diff-filter=U | xargs -0 grep -ls '^<<<<<<< ' -- /dev/null || :)
if [ -n "$marked" ]; then
    printf 'These files still hold conflict markers:\\n%s\\n' "$marked"
    exit
fi
add_all
left=$(git status --porcelain --untracked-files=normal --ignore-submodules=untracked | sed -n 's/^.[^ ] //p')
[ -z "$left" ] ||
    printf 'These cannot be committed (unreadable, or in a submodule or nested repository):\\n%s\\n' \\
        "$left"
untrack_copied
"""

# Prints the commit $1, made anew without the files listed in $kept_out if the worker committed one.
# Commits that never held one keep their ids.
SCRUBBED = f"""\
tip=$(git rev-parse --verify --end-of-options "$1^{{commit}}")
touching() {{
    xargs -0 git --literal-pathspecs rev-list -1 --full-history "$tip" ^{START} -- < "$kept_out"
}}
if [ -s "$kept_out" ] && [ -n "$(touching)" ]; then
    map=$dir/surrogate-scrub
    rm -rf "$map" && mkdir "$map"
    export GIT_INDEX_FILE="$map/index"
    for old in $(git rev-list --reverse --topo-order "$tip" ^{START}); do
        git read-tree "$old"
        untrack_copied
        headers="tree $(git write-tree)"
        for parent in $(git rev-parse "$old^@"); do
            headers="$headers
parent $(cat "$map/$parent" 2>/dev/null || echo "$parent")"
        done
        git cat-file commit "$old" > "$map/text"
        {{ echo "$headers"; LC_ALL=C sed -n '/^author /,$p' "$map/text"; }} |
            git hash-object -t commit -w --stdin > "$map/$old"
    done
    clean=$(cat "$map/$tip")
    rm -rf "$map"
    [ "$1" != HEAD ] || git update-ref HEAD "$clean" "$tip"
    tip=$clean
    unset GIT_INDEX_FILE
    untrack_copied
fi
echo "$tip"
"""

# Drops each commit since $1 whose subject begins with $2. Its change goes into the next, or stays staged.
UNCOMMIT = """\
[ -n "$(git rev-list -1 --no-merges --grep="^$2" HEAD "^$1" --)" ] || exit 0
map=$dir/surrogate-uncommit
rm -rf "$map" && mkdir "$map"
for old in $(git rev-list --reverse --topo-order HEAD "^$1" --); do
    parents=$(for p in $(git rev-parse "$old^@"); do cat "$map/$p" 2>/dev/null || echo "$p"; done)
    case "$(echo "$parents" | grep -c .) $(git log -1 --format=%s "$old" --)" in
    "1 $2"*) echo "$parents" ;;
    *) {
        echo "tree $(git rev-parse "$old^{tree}")"
        echo "$parents" | sed -n 's/^./parent &/p'
        git cat-file commit "$old" | LC_ALL=C sed -n '/^author /,$p'
    } | git hash-object -t commit -w --stdin ;;
    esac > "$map/$old"
done
git update-ref HEAD "$(cat "$map/$(git rev-parse HEAD)")"
rm -rf "$map"
"""

# Applies the change from $1 to $2, uncommitted, and prints the paths that conflict.
APPLY_CHANGE = """\
change=$(git commit-tree --no-gpg-sign -p "$1" -m change "$2^{tree}")
git cherry-pick --no-commit "$change" >&2 || [ -n "$(git ls-files --unmerged)" ]
git diff-files -z --name-only --diff-filter=U
"""

# Takes lines of `update REF COMMIT`, and leaves out the branch that is checked out.
UPDATE_BRANCHES = """\
grep -vF "update $(git symbolic-ref -q HEAD || echo HEAD) " | git update-ref --stdin
"""

# Prints one commit on top of $1 with the files and the message of $2, and makes it HEAD if $2 was.
JOIN = """\
joined=$(git log -1 --format=%B "$2" -- | git commit-tree --no-gpg-sign -p "$1" "$2^{tree}")
[ "$(git rev-parse HEAD)" != "$2" ] || git update-ref HEAD "$joined"
echo "$joined"
"""

# Prints something if the repository in the folder $1 has the commit $2 from no remote.
ONLY_HERE = '[ ! -e "$1/.git" ] || git -C "$1" rev-list -1 "$2" --not --remotes'

# --local leaves out what the project has already.
PACK = f"""\
{{ echo "$1"; ! git rev-parse -q --verify {START} > /dev/null || echo ^{START}; }} |
    git pack-objects -q --revs --local --stdout
"""

# A checkpoint that lost its index midway would record no files, so only old ones go.
CLEAR_LOCKS = """\
find "$dir" -type f \\( -name '*.lock' -o -name 'surrogate-index-*' -cmin +60 \\) -exec rm -f {} +
"""

# Git does not wait for the disk, so a power cut can leave its newest files empty. Those go. If the branch $1
# has lost something by that, it goes back to the commit $2. The work itself is in the tree's files.
DROP_EMPTY_FILES = """\
[ -n "$(find "$dir/objects" "$dir/refs" "$dir/HEAD" "$dir/index" -type f -empty -print -delete)" ] || exit 0
[ -f "$dir/HEAD" ] || echo "ref: refs/heads/$1" > "$dir/HEAD"
git rev-list --objects --quiet HEAD "^$2" -- 2> /dev/null || git update-ref HEAD "$2"
rm -f "$dir/index"
git reset -q
[ ! -f "$dir/info/sparse-checkout" ] || git sparse-checkout reapply
echo mended
"""
