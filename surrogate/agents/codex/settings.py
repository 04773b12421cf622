"""The user's Codex settings, carried into a CODEX_HOME of our own so that theirs are only ever read."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from surrogate.agents.codex.failures import CodexError
from surrogate.agents.codex.rpc import Json

# These would run programs that no veto sees, trust a repository, write elsewhere, or overrule the cell.
_LEFT_BEHIND = """
    hooks notify plugins marketplaces projects sqlite_home log_dir shell_environment_policy
    sandbox_mode sandbox_workspace_write permissions default_permissions approval_policy
"""
_FILE_KEYS = (
    "model_instructions_file",
    "model_catalog_json",
    "experimental_compact_prompt_file",
    "config_file",
)
_GUIDANCE = ("AGENTS.md", "AGENTS.override.md", "agents", "rules")


def user_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


@dataclass(frozen=True)
class CodexSettings:
    """`folder` is the user's CODEX_HOME."""

    config: Json
    folder: Path

    @classmethod
    def of_user(cls) -> Self:
        folder = user_folder().resolve()
        path = folder / "config.toml"
        try:
            return cls(tomllib.loads(path.read_text(encoding="utf-8-sig")), folder)
        except FileNotFoundError:
            return cls({}, folder)
        except (OSError, ValueError) as error:
            raise CodexError(
                "fatal", f"{path} cannot be read: {error}", "mend it, so that `codex` starts"
            ) from None

    @property
    def provider(self) -> Json:
        """The model provider's table, which is empty for one that is built in."""
        return dict(self.config.get("model_providers", {}).get(self.config.get("model_provider"), {}))

    def write_codex_home(self, home: Path, *, mcp: Sequence[str] = (), guidance: bool = False) -> list[Path]:
        """Set `home` up afresh, but for Codex's own state. Gives what a sandbox must show, read-only."""
        if home.is_symlink() or not home.is_dir():
            _remove(home)
            home.mkdir(mode=0o700, parents=True)
        # A worker can write here, so nothing that it left is kept or written through.
        for name in ("config.toml", "hooks.json", "auth.json", ".env", "skills", *_GUIDANCE):
            _remove(home / name)
        named: list[Path] = []
        config = self._anchored(self._carried(mcp), named)
        with open(home / "config.toml", "x", encoding="utf-8") as file:
            file.writelines(f"{toml(key)} = {toml(value)}\n" for key, value in config.items())
        shown = [home / "config.toml", *named]
        return [*shown, *self._link_guidance(home)] if guidance else shown

    def _carried(self, mcp: Sequence[str]) -> Json:
        config = {key: value for key, value in self.config.items() if key not in _LEFT_BEHIND.split()}
        # Naming a server in the mandate is the approval that Codex would otherwise wait for.
        config["mcp_servers"] = {
            name: {"default_tools_approval_mode": "approve", **server}
            for name, server in config.get("mcp_servers", {}).items()
            if name in mcp
        }
        # Another provider's table may hold a key.
        config["model_providers"] = {config["model_provider"]: self.provider} if self.provider else {}
        return config

    def _anchored(self, table: Json, named: list[Path]) -> Json:
        """A relative path starts at the folder of config.toml, which is about to change."""
        anchored = dict(table)
        for key, value in table.items():
            if isinstance(value, dict):
                anchored[key] = self._anchored(value, named)
            elif key in _FILE_KEYS and isinstance(value, str):
                named.append(self.folder / os.path.expanduser(value))
                anchored[key] = str(named[-1])
        return anchored

    def _link_guidance(self, home: Path) -> Iterator[Path]:
        # Codex unpacks its own skills beside the user's, so they are linked one by one.
        (home / "skills").mkdir()
        for path in (*(self.folder / name for name in _GUIDANCE), *self.folder.glob("skills/[!.]*")):
            if path.exists():
                (home / path.relative_to(self.folder)).symlink_to(path)
                yield path
        shared = Path.home() / ".agents" / "skills"
        yield from (shared, *shared.glob("*"))


def toml(value: object) -> str:
    """Any value, on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml(key)} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return str(value)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
