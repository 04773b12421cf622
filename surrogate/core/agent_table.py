"""The table of agents: one record for each, with what the rest of the program needs to know about it.

Code outside `surrogate.agents` asks a record what its agent can do, and never tests the agent's name.
To add an agent, add a record here and a folder in `surrogate.agents` with the adapter that the record names.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True, kw_only=True)
class AgentKind:
    # As a mandate and the log spell it.
    name: str
    title: str
    # The module in `surrogate.agents` whose ADAPTER gives the worker, the model, the login and the probes.
    adapter: str
    # Written as `{NAME: [program, argument]}`, and not by its name alone.
    takes_argv: bool = False
    # It can also be the judge.
    judges: bool = True
    # It says what its work cost in dollars. Otherwise only tokens or time can limit it.
    names_price: bool = False
    # False for a plain program, which has no conversation to save and asks only with `surrogate ask`.
    converses: bool = True
    # Another program runs its workers, maybe on the server that a task's `on` names.
    hosted: bool = False
    # The variables whose key it is billed by.
    keys: tuple[str, ...] = ()
    # What it must reach with its maker's own settings. Its adapter adds those that the user has set.
    hosts: tuple[str, ...] = ()
    # Files in a repository that set its permissions or hooks. No worker may change them.
    settings: tuple[str, ...] = ()
    # Its adapter passes on those of a repository's settings that the user has accepted.
    takes_settings: bool = False


_TABLE = (
    AgentKind(
        name="claude",
        title="Claude Code",
        adapter="claude.adapter",
        names_price=True,
        keys=("ANTHROPIC_API_KEY",),
        hosts=("api.anthropic.com",),
        settings=(".claude/settings*.json",),
        takes_settings=True,
    ),
    AgentKind(
        name="codex",
        title="Codex",
        adapter="codex.adapter",
        keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
        hosts=("api.openai.com", "chatgpt.com"),
        settings=(".codex/config.toml", ".codex/hooks.json"),
    ),
    AgentKind(
        name="opencode",
        title="OpenCode",
        adapter="opencode.adapter",
        names_price=True,
        keys=("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
        hosts=("opencode.ai", "*.opencode.ai", "models.dev"),
        settings=("opencode.json", "opencode.jsonc"),
    ),
    AgentKind(
        name="gemini",
        title="Gemini CLI",
        adapter="gemini.adapter",
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        hosts=tuple(
            f"{name}.googleapis.com"
            for name in ("generativelanguage", "aiplatform", "cloudcode-pa", "oauth2")
        ),
        settings=(".gemini/settings.json",),
    ),
    AgentKind(
        name="qwen",
        title="Qwen Code",
        adapter="qwen.adapter",
        keys=("OPENAI_API_KEY",),
        settings=(".qwen/settings.json",),
    ),
    AgentKind(name="acp", title="the ACP agent", adapter="acp.adapter", takes_argv=True),
    AgentKind(name="orca", title="Orca", adapter="orca.adapter", judges=False, hosted=True),
    AgentKind(name="command", title="a command", adapter="command.adapter", takes_argv=True, converses=False),
)

AGENTS = {kind.name: kind for kind in _TABLE}
# The first does the work unless the user names another.
DEFAULT_AGENT = _TABLE[0].name
WORKER_NAMES = tuple(kind.name for kind in _TABLE if not kind.takes_argv)
# These have a login of their own, which `doctor` checks. They are in order of preference.
JUDGE_NAMES = tuple(kind.name for kind in _TABLE if kind.judges and not kind.takes_argv)
# A title may stand for the name, as in `agent: Claude Code`.
SPELLINGS = {AGENTS[name].title.lower().replace(" ", "_"): name for name in JUDGE_NAMES}


_SETTINGS = tuple(f"*/{name}" for kind in _TABLE for name in kind.settings)


def is_settings_file(path: str) -> bool:
    """Whether a path from the tree's root is in `.surrogate`, or holds an agent's settings."""
    path = f"/{path.lower()}"
    return f"{path}/".startswith("/.surrogate/") or any(fnmatchcase(path, name) for name in _SETTINGS)


def agent_kind(name: str) -> AgentKind:
    """A log may name an agent that this version lacks. It can be read, though not resumed."""
    return AGENTS.get(name) or AgentKind(name=name, title=name, adapter="")
