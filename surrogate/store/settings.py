"""The user's settings that outlast a night, from the optional `config.yaml` in the home."""

from dataclasses import dataclass

from surrogate.store.document import Node, Problems, read_text
from surrogate.store.home import Home
from surrogate.store.values import many, read_keys, switch, text
from surrogate.store.yaml_reader import parse_yaml


@dataclass(frozen=True, kw_only=True)
class Settings:
    notify: tuple[str, ...] = ()
    learn_without_asking: bool = False


def load_settings(home: Home) -> Settings:
    path, problems = home.root / "config.yaml", Problems()
    if not path.exists():
        return Settings()
    root = parse_yaml(read_text(path), str(path), problems)
    values = read_keys(root, {"notify": many(_address), "learn_without_asking": switch}, problems)
    problems.settle()
    return Settings(**values)


def _address(node: Node) -> str:
    if "://" not in text(node):
        # The value is not repeated: addresses hold tokens.
        raise node.wrong("this is no apprise address", "write one such as ntfy://my-topic")
    return text(node)
