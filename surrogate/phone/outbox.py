"""What waits to be sent on each channel, and sending it. A failure to send never harms the night."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from surrogate.core.errors import SurrogateError
from surrogate.core.question import spoken
from surrogate.core.text import ends, head, one_line, printable
from surrogate.phone import tickets
from surrogate.phone.channels import AppriseAddress, Button, Channel, Message, TwoWayChannel
from surrogate.report.page_words import PageWords
from surrogate.report.rulings import Record, hold_record
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import now
from surrogate.store.log import read_night
from surrogate.store.settings import Settings, load_settings

PATIENCE = 30
# What could not be sent for this long is no news any more.
KEPT_SECONDS = 2 * 86400
MOST_BUTTONS = 9
# The data of the button that asks for gathered holds one by one.
EACH = "each"


def channels(home: Home, settings: Settings) -> list[Channel]:
    found: list[Channel] = [AppriseAddress(address, n) for n, address in enumerate(settings.notify, 1)]
    if settings.ntfy or settings.telegram:
        # Their HTTP client is slow to import.
        from surrogate.phone.ntfy import Ntfy
        from surrogate.phone.telegram import Telegram

        found += [Ntfy(settings.ntfy, home.phone)] if settings.ntfy else []
        found += [Telegram(settings.telegram)] if settings.telegram else []
    return found


def notify(home: Home, title: str, body: str) -> list[str]:
    """Send a notice and all else that waits, as a process does before it ends. Gives what went wrong."""
    try:
        put(home, {"title": title, "body": body})
        if _is_quiet(load_settings(home)) and is_waiting(home):
            _leave_a_sender(home)
    except (SurrogateError, OSError) as error:
        return [f"No notification was sent: {error}"]
    return send_waiting(home)


def put(home: Home, item: Record) -> None:
    """An item is a notice's `title` and `body`, or the `night` and id of a `hold`."""
    settings = load_settings(home)
    for channel in channels(home, settings):
        path = home.phone / "outbox" / channel.key / f"{time.time_ns()}.json"
        write_whole(path, json.dumps(item | {"quiet": _is_quiet(settings)}))


def is_waiting(home: Home) -> bool:
    return any((home.phone / "outbox").glob("*/*.json"))


def send_waiting(home: Home) -> list[str]:
    """Unless it is within the quiet hours. Gives what went wrong; what was not sent goes on waiting."""
    try:
        settings = load_settings(home)
    except SurrogateError as error:
        return [f"No notification was sent: {error}"]
    if _is_quiet(settings) or not is_waiting(home):
        return []
    for path in (home.phone / "outbox").glob("*/*.json"):
        if int(path.stem) / 1e9 < time.time() - KEPT_SECONDS:
            path.unlink(missing_ok=True)
    every = channels(home, settings)
    failures = {channel.key: f"{channel.name} did not reply in time" for channel in every}

    def send(channel: Channel) -> None:
        try:
            _send_waiting(home, channel, PageWords(settings.lang or "en"))
            del failures[channel.key]
        except (SurrogateError, OSError) as error:
            failures[channel.key] = str(error)

    # A thread each, so that a channel that hangs keeps back neither the others nor our exit.
    threads, end = (
        [threading.Thread(target=send, args=[one], daemon=True) for one in every],
        time.time() + PATIENCE,
    )
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, end - time.time()))
    return [f"A notification could not be sent: {why}. Check config.yaml." for why in list(failures.values())]


def _send_waiting(home: Home, channel: Channel, say: PageWords) -> None:
    folder = home.phone / "outbox" / channel.key
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        items = {path: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
        gathered = [path for path, item in items.items() if item["quiet"]]
        for batch in [gathered, *([path] for path in items if path not in gathered)]:
            waited = [items[path] for path in batch]
            holds = [
                hold
                for item in waited
                if "hold" in item and (hold := open_hold(home, item["night"], item["hold"]))
            ]
            notices = [Message(item["title"], item["body"]) for item in waited if "title" in item]
            if holds or notices:
                send_together(home, channel, holds, notices, say)
            for path in batch:
                path.unlink(missing_ok=True)
    tickets.forget_old(home)


def open_hold(home: Home, night_id: str, hold_id: str) -> Record | None:
    with suppress(SurrogateError, OSError):
        night = read_night(home, night_id)
        return hold_record(night, night.decisions[hold_id]) if night.held_with(hold_id) else None
    return None


def send_together(
    home: Home, channel: Channel, holds: list[Record], notices: list[Message], say: PageWords
) -> None:
    """As one message."""
    is_two_way, ids = isinstance(channel, TwoWayChannel), [hold["id"] for hold in holds]
    parts = [*(_about(hold, say) for hold in holds), *notices]
    title, body = parts[0].title, parts[0].body
    if parts[1:]:
        title, body = say("phone.gathered"), "\n\n".join(f"{part.title}\n{part.body}" for part in parts)
    buttons = _buttons(tickets.new_ticket(home, *ids), holds, say) if is_two_way and holds else []
    if len(holds) == 1 and channel.name == "telegram":
        body += "\n\n" + say("phone.reply_several" if holds[0]["multiple"] else "phone.reply")
    sent = channel.send(Message(printable(title), printable(body), tuple(buttons)))
    if sent and len(holds) == 1:
        tickets.keep(home, (channel.key, sent), *ids)


def _about(hold: Record, say: PageWords) -> Message:
    lines = [ends(say.logged(hold["summary"] or hold["question"]).strip(), 1_000), ""]
    for choice in hold["choices"]:
        struck = choice["red_line"] and f"{say('red_line')}: {choice['red_line']}"
        parts = filter(None, (choice["text"], say.logged(choice["detail"] or ""), struck))
        lines.append(f"{choice['number']}. " + head(one_line(" — ".join(parts)), 200))
    leaning = head(one_line(spoken(hold["leaning"])), 200) if hold["leaning"] else say("leaning.none")
    lines += [say("leaning") + say("colon") + leaning, f"{hold['id']} · {say('night', night=hold['night'])}"]
    return Message(say("phone.hold", task=hold["task"], id=hold["id"]), "\n".join(lines))


def _buttons(ticket: str, holds: list[Record], say: PageWords) -> list[Button]:
    if holds[1:]:
        return [Button(say("phone.one_by_one"), f"{ticket} {EACH}")]
    choices = holds[0]["choices"][:MOST_BUTTONS]
    buttons = [
        Button(head(one_line(f"{c['number']}. {c['text']}"), 40), f"{ticket} {c['number']}") for c in choices
    ]
    if holds[0]["can_take_leaning"] and sum(choice["is_leaning"] for choice in choices) != 1:
        buttons.insert(0, Button(say("answer.leaning"), f"{ticket} leaning"))
    return buttons


def _is_quiet(settings: Settings) -> bool:
    return bool(settings.quiet_hours and settings.quiet_hours.end_after(now()))


def _leave_a_sender(home: Home) -> None:
    """The night may be over long before the quiet hours are."""
    nowhere = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "surrogate.phone.outbox", str(home.root)]
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, cwd="/", start_new_session=True)


def _send_when_quiet_ends(home: Home) -> None:
    with suppress(Timeout), FileLock(home.phone / "sender.lock", timeout=0):
        while is_waiting(home) and _is_quiet(load_settings(home)):
            time.sleep(5)
        send_waiting(home)


if __name__ == "__main__":
    _send_when_quiet_ends(Home(Path(sys.argv[1])))
