"""What a night gives up by running a task in Orca, for the read-back and the report."""

from collections.abc import Iterator

from surrogate.core.mandate import Mandate


def warnings(mandate: Mandate) -> Iterator[str]:
    tasks = [task for task in mandate.tasks if task.agent == "orca"]
    if local := ", ".join(task.id for task in tasks if not task.on):
        yield (
            f"Orca runs {local} outside the sandbox, with the variables and login of your own terminal: "
            "only the guard hook enforces the red lines there"
        )
    for task in tasks:
        if task.on:
            yield (
                f"{task.id} runs on the Orca server {task.on}, where red lines and `protect` are a request "
                "that nothing enforces, and where checks, setup and conditions on files cannot be run"
            )
    budgets = [mandate.budget, *(task.budget for task in tasks)]
    if tasks and any(budget.usd or budget.tokens or budget.quota for budget in budgets):
        yield "Orca reports no usage, so only `until` and a `time` budget limit what its workers spend"
