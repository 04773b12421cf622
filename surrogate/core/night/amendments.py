"""How the mandate changes during its night: a task is added, or a task's commands are corrected."""

from dataclasses import fields, replace

from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import Corrected, TaskAdded
from surrogate.core.secrets import MASK


def amended(mandate: Mandate, event: TaskAdded | Corrected) -> Mandate:
    """Serves for the log's masked mandate and for the confirmed one alike."""
    specs = {spec.id: spec for spec in mandate.tasks}
    if isinstance(event, TaskAdded):
        specs[event.spec.id] = _unmasked(event.spec, specs[event.like])
    else:
        spec = specs[event.task or ""]
        specs[spec.id] = replace(
            spec,
            setup=spec.setup if event.setup is None else event.setup,
            done_when=spec.done_when if event.done_when is None else event.done_when,
        )
    return replace(mandate, tasks=tuple(specs.values()))


def _unmasked(spec: TaskSpec, like: TaskSpec) -> TaskSpec:
    """The log masks the secrets in what a task inherits, so those values come from where it got them."""
    masked = (key.name for key in fields(spec) if MASK in repr(getattr(spec, key.name)))
    return replace(spec, **{name: getattr(like, name) for name in masked if name not in ("goal", "quoted")})
