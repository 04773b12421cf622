"""Our own faults, with their tracebacks, for whoever debugs them. They never go into the decision log."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_FILE: ContextVar[Path | None] = ContextVar("diagnostics", default=None)


@contextmanager
def diagnostics_to(path: Path) -> Iterator[None]:
    """Outside this, faults go to standard error."""
    token = _FILE.set(path)
    try:
        yield
    except Exception as error:
        record_fault("the coordinator ended early", error)
        raise
    finally:
        _FILE.reset(token)


def record_fault(what: str, error: BaseException, **facts: object) -> None:
    # Here, since loading it would slow every command down.
    import structlog

    steps = structlog.processors
    with suppress(OSError), ExitStack() as stack:
        path = _FILE.get()
        file = stack.enter_context(path.open("a", encoding="utf-8")) if path else sys.stderr
        logger = structlog.wrap_logger(
            structlog.WriteLogger(file),
            [steps.TimeStamper("iso"), steps.format_exc_info, steps.JSONRenderer()],
        )
        logger.error(what, exc_info=error, **facts)
