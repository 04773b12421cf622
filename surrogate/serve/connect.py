"""Setting a two-way channel up. It is saved only once a press of its button has come back."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from surrogate.core.errors import SurrogateError
from surrogate.phone.channels import Button, ChannelDown, Incoming, Message, TwoWayChannel
from surrogate.phone.ntfy import Ntfy
from surrogate.phone.telegram import Telegram
from surrogate.report.page_words import PageWords
from surrogate.serve.background import running_server
from surrogate.store.home import Home
from surrogate.store.settings import NtfySettings, TelegramSettings, language, load_settings, save_setting

# Shows the user an instruction, and the link that it is about.
Show = Callable[[str, str | None], None]


def connect_ntfy(home: Home, settings: NtfySettings, show: Show, seconds: float) -> None:
    channel = Ntfy(settings, home.phone)
    trial = _send_trial(home, channel)
    show(
        "In the ntfy app, subscribe to this topic. Keep its name secret:",
        f"{settings.server}/{settings.topic}",
    )
    show("Then press the button of the message that is waiting there.", None)
    _wait_for(lambda: channel.receive(wait=False), lambda incoming: incoming.data == trial, seconds)
    _save(home, channel, settings)


def connect_telegram(home: Home, settings: TelegramSettings, show: Show, seconds: float) -> None:
    """Whoever opens the link that it shows becomes the one sender who counts."""
    known = load_settings(home).telegram
    if known and known.token == settings.token and running_server(home):
        raise SurrogateError("the server is listening to this bot. End it first: surrogate serve --stop")
    bot, code = Telegram(settings), secrets.token_urlsafe(12)
    show(
        "Open this on your phone, and press Start:",
        f"https://t.me/{bot.call('getMe')['username']}?start={code}",
    )
    started = _wait_for(lambda: bot.receive(2), lambda incoming: incoming.words == f"/start {code}", seconds)
    settings = replace(settings, user=int(started.sender or 0))
    channel = Telegram(settings)
    trial = _send_trial(home, channel)
    show("Now press the button that the bot has sent you.", None)
    _wait_for(lambda: channel.receive(2), lambda it: it.data == trial and not it.is_stranger, seconds)
    # One more poll tells Telegram that these were received, so that the server does not get them again.
    next(channel.receive(0), None)
    _save(home, channel, settings)


def _send_trial(home: Home, channel: TwoWayChannel) -> str:
    say, data = PageWords(language(home)), secrets.token_urlsafe(12)
    channel.send(Message("", say("phone.trial"), (Button(say("phone.trial_button"), data),)))
    return data


def _wait_for(
    receive: Callable[[], Iterator[Incoming]], is_it: Callable[[Incoming], bool], seconds: float
) -> Incoming:
    end, pause = time.monotonic() + seconds, 0.2
    while time.monotonic() < end:
        if found := [incoming for incoming in receive() if is_it(incoming)]:
            return found[0]
        # ntfy allows a burst of requests, and then one in five seconds.
        time.sleep(pause := min(pause * 1.2, 5))
    raise SurrogateError(f"no reply came within {seconds:g} seconds, so nothing was saved")


def _save(home: Home, channel: TwoWayChannel, settings: NtfySettings | TelegramSettings) -> None:
    save_setting(home, channel.name, settings)
    with suppress(ChannelDown):
        channel.send(Message("", PageWords(language(home))("phone.connected")))
