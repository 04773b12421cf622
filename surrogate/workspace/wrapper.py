"""A script that starts a program as the launcher would, for a library that insists on starting it itself."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

_SDK_PREFIXES = ("CLAUDE_CODE_", "CLAUDE_AGENT_SDK_")
_SDK_ALWAYS_SETS = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_AGENT_SDK_VERSION")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# No value is ever an argument, where `ps` would show it.
_SCRIPT = """\
#!/bin/sh
surrogate_exports=${{{carrier}:?this wrapper has expired}}
cd {cwd} || exit 127
set -f -- {argv} "$@"
IFS='
'
surrogate_names=$(PATH="$PATH:/usr/bin:/bin" awk 'BEGIN {{ for (name in ENVIRON) print name }}') || exit 127
for surrogate_name in $surrogate_names; do
    case $surrogate_name in
        {kept}) ;;
        {ours}) set -- -u "$surrogate_name" "$@" ;;
        {prefixes}) ;;
        *) set -- -u "$surrogate_name" "$@" ;;
    esac
done
eval "$surrogate_exports"
exec /usr/bin/env -u OLDPWD "$@"
"""


def write_wrapper(path: Path, argv: Sequence[str], cwd: Path, env: Mapping[str, str], carrier: str) -> None:
    """The values stay off the disk: they travel in our variable `carrier`, which the library passes on."""
    env = {name: value for name, value in env.items() if _NAME.fullmatch(name)}
    os.environ[carrier] = "export " + " ".join(f"{name}={shlex.quote(value)}" for name, value in env.items())
    # What our own environment holds under the SDK's prefixes is the user's, and may be a login.
    ours = [carrier, *(name for name in os.environ if name.startswith(_SDK_PREFIXES))]
    script = _SCRIPT.format(
        carrier=carrier,
        cwd=shlex.quote(str(cwd)),
        argv=shlex.join(argv),
        kept="|".join([*env, *_SDK_ALWAYS_SETS]),
        ours="|".join(map(shlex.quote, ours)),
        prefixes="|".join(f"{prefix}*" for prefix in _SDK_PREFIXES),
    )
    path.write_bytes(os.fsencode(script))
    path.chmod(0o700)
