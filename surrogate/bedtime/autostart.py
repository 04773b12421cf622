"""Having systemd or launchd take up unfinished nights when the user logs in."""

import os
import plistlib
import shlex
import shutil
import sys
from hashlib import sha256
from pathlib import Path

from surrogate.coordinator import supervisor
from surrogate.core.errors import Problem, SurrogateError
from surrogate.store.home import Home, write_whole

# A stop reaches the coordinators too, which then need a moment to save their work.
_UNIT = """\
[Unit]
Description=Decision Surrogate: take up unfinished nights

[Service]
ExecStart={command}
Environment={environment}
TimeoutStopSec=60

[Install]
WantedBy=default.target
"""


def service_file(home: Home) -> Path:
    """One for each home."""
    name = f"decision-surrogate-{sha256(os.fsencode(home.root)).hexdigest()[:8]}"
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{name}.plist"
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / "systemd/user" / f"{name}.service"


def _link(service: Path) -> Path:
    """What `systemctl --user enable` would make. Made here, it needs no running systemd."""
    return service.parent / "default.target.wants" / service.name


def is_on(home: Home) -> bool:
    service = service_file(home)
    return (service if sys.platform == "darwin" else _link(service)).exists()


def turn_on(home: Home) -> Path:
    service = service_file(home)
    command = supervisor.autostart_command(home)
    # No key is written down: an agent that needs one pauses, and says so.
    environment = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    if sys.platform == "darwin":
        job = {"Label": service.stem, "ProgramArguments": command, "EnvironmentVariables": environment}
        write_whole(service, plistlib.dumps(job | {"RunAtLoad": True, "ExitTimeOut": 60}))
        return service
    if not shutil.which("systemctl"):
        fix = f"have your system run `{shlex.join(command)}` at start-up"
        raise SurrogateError(str(Problem("this machine has neither systemd nor launchd", fix)))
    settings = " ".join(_quoted(f"{name}={value}") for name, value in environment.items())
    words = " ".join(_quoted(word).replace("$", "$$") for word in command)
    write_whole(service, _UNIT.format(command=words, environment=settings))
    _link(service).parent.mkdir(exist_ok=True)
    _link(service).unlink(missing_ok=True)
    _link(service).symlink_to(service)
    return service


def turn_off(home: Home) -> None:
    service = service_file(home)
    _link(service).unlink(missing_ok=True)
    service.unlink(missing_ok=True)


def _quoted(word: str) -> str:
    return '"' + word.translate({92: "\\\\", 34: '\\"', 10: "\\n", 37: "%%"}) + '"'
