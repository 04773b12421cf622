"""Reading a task's change from the project, in a few git calls however many files it has."""

import os
from functools import partial
from typing import IO

from surrogate.verify.edits import Edit
from surrogate.workspace.project import Project, fields


async def read_edits(project: Project, start: str, commit: str, spool: IO[bytes]) -> list[Edit]:
    """The texts wait in the empty file `spool`, which must stay open while the edits are used."""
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
    spans: dict[str, tuple[int, int]] = {}
    async for blob, text in project.texts({blob for row in rows for blob in row[3:5]}):
        spans[blob] = spool.tell(), spool.write(text.encode(errors="surrogatepass"))
    spool.flush()

    def read(blob: str) -> str:
        offset, size = spans.get(blob, (0, 0))
        return os.pread(spool.fileno(), size, offset).decode(errors="surrogatepass")

    return [
        Edit(
            path=path,
            old_path=None if status == "A" else old_path,
            deleted=status == "D",
            read_before=partial(read, old_id),
            read_after=partial(read, new_id),
            version=f"{mode} {new_id}",
        )
        for status, old_path, path, old_id, new_id, mode in rows
    ]
