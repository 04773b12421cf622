"""Reading a task's change from the project, in a few git calls however many files it has."""

import secrets
from collections.abc import Iterable

from surrogate.verify.edits import Edit
from surrogate.workspace.project import Project, fields

# Larger files are data or generated, and are judged by their path alone.
LARGEST_FILE = 1_000_000


async def read_edits(project: Project, start: str, commit: str) -> list[Edit]:
    done = await project.git(
        "diff-tree", "-r", "-z", "--raw", "--find-renames", "--end-of-options", start, commit
    )
    words = iter(fields(done))
    rows = []
    for word in words:
        _, mode, old_id, new_id, status = word.split()
        old_path = next(words)
        rows.append(
            (status[0], old_path, next(words) if status[0] == "R" else old_path, old_id, new_id, mode)
        )
    texts = await _texts(project, {blob for row in rows for blob in row[3:5]})
    return [
        Edit(
            path=path,
            old_path=None if status == "A" else old_path,
            deleted=status == "D",
            before=texts.get(old_id, ""),
            after=texts.get(new_id, ""),
            version=f"{mode} {new_id}",
        )
        for status, old_path, path, old_id, new_id, mode in rows
    ]


async def read_files(project: Project, commit: str, paths: Iterable[str]) -> dict[str, str]:
    texts = await _texts(project, {f"{commit}:{path}" for path in paths})
    return {name.partition(":")[2]: text for name, text in sorted(texts.items())}


async def _texts(project: Project, names: set[str]) -> dict[str, str]:
    if not names:
        return {}
    sizes = await project.git(
        "cat-file", "--batch-check=%(objecttype) %(objectsize)", input="".join(f"{name}\n" for name in names)
    )
    rows = zip(names, (row.split() for row in sizes.stdout.splitlines()), strict=True)
    wanted = [name for name, row in rows if row[0] == "blob" and int(row[1]) <= LARGEST_FILE]
    if not wanted:
        return {}
    # Sizes are in bytes and the output is text, so a word that no file holds parts the files.
    parting = secrets.token_hex(16)
    done = await project.git("cat-file", f"--batch={parting}", input="".join(f"{name}\n" for name in wanted))
    texts = zip(wanted, done.stdout.split(f"{parting}\n")[1:], strict=True)
    return {name: text[:-1].removeprefix("\ufeff") for name, text in texts if "\0" not in text}
