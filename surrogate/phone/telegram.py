"""Telegram: a bot of the user's own, which writes to them in private and polls for what they send."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import requests

from surrogate.core.text import ends
from surrogate.phone.channels import SECONDS_TO_SEND, ChannelDown, Incoming, Message, key_of, reaching
from surrogate.store.settings import TelegramSettings

# Its limit is 4,096, in units of which a character may take two.
LONGEST_TEXT = 2_000
POLL_SECONDS = 25


class Telegram:
    name = "telegram"

    def __init__(self, settings: TelegramSettings) -> None:
        self._settings, self.key = settings, key_of(settings.token)
        # Telegram repeats an update until a poll names a later one.
        self._offset: int | None = None

    def call(self, method: str, wait: float = 0, /, **fields: Any) -> Any:
        address = f"{self._settings.server}/bot{self._settings.token}/{method}"
        with reaching("Telegram"):
            reply = requests.post(address, json=fields, timeout=SECONDS_TO_SEND + wait).json()
            if (
                not reply["ok"]
                and 0 < (pause := reply.get("parameters", {}).get("retry_after", 0)) <= SECONDS_TO_SEND
            ):
                time.sleep(pause)
                reply = requests.post(address, json=fields, timeout=SECONDS_TO_SEND + wait).json()
            if not reply["ok"]:
                raise ChannelDown(f"Telegram replied {reply.get('error_code')}: {reply.get('description')}")
            return reply["result"]

    def send(self, message: Message) -> str:
        keys = [[{"text": button.label, "callback_data": button.data}] for button in message.buttons]
        # With no `parse_mode`, a worker's words stay text. With no preview, nothing fetches their links.
        sent = self.call(
            "sendMessage",
            chat_id=self._settings.user,
            text=ends(f"{message.title}\n\n{message.body}".strip(), LONGEST_TEXT),
            link_preview_options={"is_disabled": True},
            reply_markup={"inline_keyboard": keys},
        )
        return str(sent["message_id"])

    def receive(self, wait: int = POLL_SECONDS) -> Iterator[Incoming]:
        after = {} if self._offset is None else {"offset": self._offset}
        kinds = ["message", "callback_query"]
        updates = self.call("getUpdates", wait, timeout=wait, allowed_updates=kinds, **after)
        # Not kept, since after a quiet week Telegram numbers its updates afresh.
        self._offset = None
        for update in updates:
            if press := update.get("callback_query"):
                yield self._incoming(press, data=press.get("data", ""))
                # It ends the button's spinner, and is refused if the press is old.
                with suppress(ChannelDown):
                    self.call("answerCallbackQuery", callback_query_id=press["id"])
            elif (message := update.get("message")) and message["chat"]["type"] == "private":
                asked = message.get("reply_to_message", {}).get("message_id")
                yield self._incoming(message, words=message.get("text", ""), reply_to=asked and str(asked))
            self._offset = update["update_id"] + 1

    def _incoming(self, sent: dict[str, Any], **content: Any) -> Incoming:
        sender = sent.get("from", {}).get("id")
        return Incoming(sender=str(sender), is_stranger=sender != self._settings.user, **content)
