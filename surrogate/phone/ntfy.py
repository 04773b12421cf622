"""ntfy: questions go to one topic, and their buttons post to a second one, which we follow."""

import json
from collections.abc import Iterator
from pathlib import Path

import requests

from surrogate.core.text import head
from surrogate.phone.channels import SECONDS_TO_SEND, Incoming, Message, key_of, reaching
from surrogate.store.home import write_whole
from surrogate.store.settings import NtfySettings

# The server's limits are three buttons and 4,095 bytes.
BUTTONS_A_MESSAGE, MOST_BYTES = 3, 3_000
# It sends a sign of life every 45 seconds.
LONGEST_SILENCE = 100


class Ntfy:
    name = "ntfy"

    def __init__(self, settings: NtfySettings, folder: Path) -> None:
        self._settings, self.key = settings, key_of(settings.server, settings.topic)
        self._replies = f"{settings.server}/{settings.topic}-reply"
        self._login = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._last_seen = folder / f"{self.key}.seen"

    def send(self, message: Message) -> None:
        """Buttons beyond the third follow in silent messages of their own."""
        press = {"action": "http", "url": self._replies, "headers": self._login, "clear": True}
        actions = [press | {"label": button.label, "body": button.data} for button in message.buttons]
        for first in range(0, len(actions) or 1, BUTTONS_A_MESSAGE):
            some = actions[first : first + BUTTONS_A_MESSAGE]
            body = "\n".join(str(action["label"]) for action in some) if first else message.body
            fields = {
                "topic": self._settings.topic,
                "title": head(message.title, 200),
                "message": _within_limit(body),
                "priority": 2 if first else 3,
                "actions": some,
            }
            data = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
            with reaching(self.name):
                sent = requests.post(
                    self._settings.server, data, headers=self._login, timeout=SECONDS_TO_SEND
                )
                sent.raise_for_status()

    def receive(self, *, wait: bool = True) -> Iterator[Incoming]:
        with reaching(self.name):
            since = self._last_seen.read_text() if self._last_seen.exists() else "all"
            query = {"since": since, "poll": str(int(not wait))}
            address, limits = f"{self._replies}/json", (SECONDS_TO_SEND, LONGEST_SILENCE)
            with requests.get(address, query, headers=self._login, timeout=limits, stream=True) as got:
                got.raise_for_status()
                for event in map(json.loads, filter(None, got.iter_lines())):
                    if event["event"] == "keepalive":
                        return
                    if event["event"] == "message":
                        yield Incoming(data=event.get("message", ""))
                        write_whole(self._last_seen, event["id"])


def _within_limit(text: str) -> str:
    """Cut from the middle, since the options and the id are at the end."""
    data = text.encode(errors="replace")
    half = MOST_BYTES // 2
    return (
        text
        if len(data) <= MOST_BYTES
        else "…".join(p.decode(errors="ignore") for p in (data[:half], data[-half:]))
    )
