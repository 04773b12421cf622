import sys

import click

from surrogate.worker_call import call


@click.command("ask")
@click.option("--question", required=True, help="Worded so that it makes sense without your transcript.")
@click.option("--option", "options", multiple=True, help="A possible answer. Give it once for each.")
@click.option("--point", help="The kind of question, from the catalog, such as dependency.")
@click.option("--multiple", is_flag=True, help="Several options may be chosen. They are printed one a line.")
def command(question: str, options: tuple[str, ...], point: str | None, multiple: bool) -> None:
    """For workers: ask the surrogate. Prints the answer, or `HOLD: reason` with exit 75.

    \b
    Example:
      surrogate ask --question "Which CSV writer?" --option csv --option pandas --point dependency
    """
    args = ["ask", f"--question={question}", *(f"--option={option}" for option in options)]
    sys.exit(call([*args, *([f"--point={point}"] if point else []), *(["--multiple"] * multiple)]))
