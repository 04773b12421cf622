"""The shipped templates and starter files."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """`templates` or `preferences`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def render(template: str, /, **values: object) -> str:
    from surrogate.report.template_engine import environment  # slow to import, and `start --yes` needs none

    return environment(shipped("templates")).get_template(template).render(values)
