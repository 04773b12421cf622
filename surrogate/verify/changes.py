"""Reading a task's change from the project, in a few git calls however many files it has."""

from surrogate.verify.edits import Edit
from surrogate.workspace.project import Project, fields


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
    texts = await project.texts({blob for row in rows for blob in row[3:5]})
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
