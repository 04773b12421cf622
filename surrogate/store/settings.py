"""The user's settings that outlast a night, from the optional `config.yaml` in the home."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from typing import Literal
from urllib.parse import urlsplit

from surrogate.core.errors import BadInput
from surrogate.core.language.until import deadline, parse_until
from surrogate.store.document import Node, Problems, read_text
from surrogate.store.home import Home, write_whole
from surrogate.store.values import choice, many, read_keys, record, switch, text, whole, word
from surrogate.store.yaml_reader import parse_yaml
from surrogate.store.yaml_writer import dumped, round_trip, styled


@dataclass(frozen=True)
class QuietHours:
    start: time
    end: time

    def end_after(self, now: datetime) -> datetime | None:
        """When they end, or None if `now` is not within them."""
        start, end = (datetime.combine(now, at, now.tzinfo) for at in (self.start, self.end))
        start -= timedelta(days=start > now)
        end += timedelta(days=end <= now)
        return end if end - start < timedelta(days=1) else None


@dataclass(frozen=True, kw_only=True)
class PageSettings:
    host: str = "127.0.0.1"
    port: int | None = None
    # Where a proxy, such as `tailscale serve`, offers the page.
    url: str | None = None


@dataclass(frozen=True, kw_only=True)
class NtfySettings:
    topic: str = field(repr=False)
    server: str = "https://ntfy.sh"
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class TelegramSettings:
    token: str = field(repr=False)
    # The one person whose answers count. The bot writes to them in private.
    user: int
    server: str = "https://api.telegram.org"


@dataclass(frozen=True, kw_only=True)
class Settings:
    notify: tuple[str, ...] = ()
    learn_without_asking: bool = False
    lang: Literal["en", "zh"] | None = None
    quiet_hours: QuietHours | None = None
    page: PageSettings = PageSettings()
    ntfy: NtfySettings | None = None
    telegram: TelegramSettings | None = None


def load_settings(home: Home) -> Settings:
    path, problems = home.root / "config.yaml", Problems()
    if not path.exists():
        return Settings()
    root = parse_yaml(read_text(path), str(path), problems)
    readers = {
        "notify": many(_address),
        "learn_without_asking": switch,
        "lang": choice("en", "zh", **_LANGUAGES),
        "quiet_hours": _quiet_hours,
        "page": record(PageSettings, {"host": text, "port": whole(0, 65535), "url": _url}),
        "ntfy": record(NtfySettings, {"topic": text, "server": _url, "token": text}, ["topic"]),
        "telegram": record(
            TelegramSettings, {"token": text, "user": whole(1, 2**53), "server": _url}, ["token", "user"]
        ),
    }
    values = read_keys(root, readers, problems)
    problems.settle()
    return Settings(**values)


def language(home: Home, otherwise: Literal["en", "zh"] = "en") -> Literal["en", "zh"]:
    """A mistake elsewhere in the file must not keep a report from the user."""
    with suppress(BadInput):
        return load_settings(home).lang or otherwise
    return otherwise


def save_setting(home: Home, key: str, value: object) -> None:
    """Keeps the user's comments and other keys. Only they can read the file afterwards."""
    load_settings(home)
    path, yaml = home.root / "config.yaml", round_trip()
    old = read_text(path) if path.exists() else ""
    if (document := yaml.load(old)) is None:
        write_whole(path, old.rstrip() + "\n" * bool(old.strip()) + dumped(yaml, {key: styled(value)}))
        return
    document[next((name for name in document if name.lower() == key), key)] = styled(value)
    write_whole(path, dumped(yaml, document))


_LANGUAGES = {"english": "en", "en-us": "en", "chinese": "zh", "zh-cn": "zh", "中文": "zh", "简体中文": "zh"}


def _address(node: Node) -> str:
    if "://" not in text(node):
        # The value is not repeated: addresses hold tokens.
        raise node.wrong("this is no apprise address", "write one such as ntfy://my-topic")
    return text(node)


def is_web_address(given: str) -> bool:
    with suppress(ValueError):
        return (parts := urlsplit(given)).scheme in ("http", "https") and bool(parts.hostname)
    return False


def _url(node: Node) -> str:
    if not is_web_address(text(node)):
        raise node.wrong(f"`{node.name}` takes a web address", "start it with https://")
    return text(node).rstrip("/")


def _quiet_hours(node: Node) -> QuietHours:
    span = word(node).replace(" to ", "-").translate(dict.fromkeys(map(ord, "–—~到至"), "-")).split("-")
    with suppress(ValueError):
        if len(span) == 2 and not any(isinstance(parse_until(part), timedelta) for part in span):
            start, end = (deadline(part, datetime(2000, 1, 1, 12, tzinfo=UTC)).time() for part in span)
            if start != end:
                return QuietHours(start, end)
    raise node.wrong("`quiet_hours` takes two different times of day", "write them as 23:00-07:00")
