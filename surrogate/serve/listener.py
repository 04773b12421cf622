"""Turning replies from the phone into answers, and sending what a night has left in the outbox."""

import asyncio
import threading
import time
from contextlib import suppress

from filelock import FileLock

from surrogate.core.errors import SurrogateError
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line
from surrogate.morning.replies import UserReply, typed_reply
from surrogate.phone import outbox, tickets
from surrogate.phone.channels import Incoming, Message, TwoWayChannel
from surrogate.report.page_words import PageWords
from surrogate.serve.actions import Actions, Refused
from surrogate.serve.nights import Nights
from surrogate.store.settings import language, load_settings

SETTINGS_EVERY_SECONDS, OUTBOX_EVERY_SECONDS = 3, 60
LONGEST_BACKOFF = 60
# Anyone may post to an ntfy topic whose name they know, and each reply of ours counts against a daily limit.
UNKNOWN_TOLD_EVERY_SECONDS = 60


class Listener:
    def __init__(self, nights: Nights, actions: Actions) -> None:
        self._home, self._troubles, self._actions = nights.home, nights.troubles, actions
        self._wanted: dict[str, TwoWayChannel] = {}
        self._unknown_told = 0.0

    async def run(self) -> None:
        """Keeps one thread on each two-way channel of the settings. Returns if the home is removed."""
        seen: object = "nothing yet"
        sent_at, path = 0.0, self._home.root / "config.yaml"
        while self._home.page.exists():
            if seen != (stamp := path.exists() and path.stat().st_mtime_ns):
                seen = stamp
                self._take_in_settings()
            if time.time() > sent_at + OUTBOX_EVERY_SECONDS:
                sent_at = time.time()
                waiting = outbox.is_waiting(self._home)
                failures = await asyncio.to_thread(outbox.send_waiting, self._home) if waiting else []
                self._note("outbox", "\n".join(failures))
            await asyncio.sleep(SETTINGS_EVERY_SECONDS)

    def _take_in_settings(self) -> None:
        try:
            every = outbox.channels(self._home, load_settings(self._home))
        except SurrogateError as error:
            self._note("settings", str(error))
            return
        self._note("settings", "")
        for key in self._wanted:
            self._note(key, "")
        self._wanted = {channel.key: channel for channel in every if isinstance(channel, TwoWayChannel)}
        for channel in self._wanted.values():
            threading.Thread(
                target=self._listen, args=[channel, asyncio.get_running_loop()], daemon=True
            ).start()

    def _note(self, subject: str, trouble: str) -> None:
        if trouble:
            self._troubles[subject] = trouble
        else:
            self._troubles.pop(subject, None)

    def _listen(self, channel: TwoWayChannel, loop: asyncio.AbstractEventLoop) -> None:
        self._home.phone.mkdir(mode=0o700, exist_ok=True)
        failures = 0
        # Two readers would take each other's replies.
        with FileLock(self._home.phone / f"{channel.key}.lock", poll_interval=1):
            while self._wanted.get(channel.key) is channel:
                try:
                    for incoming in channel.receive():
                        if self._wanted.get(channel.key) is not channel:
                            return
                        self._note(channel.key, "")
                        self._tell(
                            channel,
                            asyncio.run_coroutine_threadsafe(self._act(channel, incoming), loop).result(),
                        )
                    failures = 0
                    self._note(channel.key, "")
                except SurrogateError as error:
                    failures += 1
                    self._note(
                        channel.key, f"Replies from your phone are not arriving: {error}. Trying again."
                    )
                time.sleep(min(2**failures / 4, LONGEST_BACKOFF))

    def _tell(self, channel: TwoWayChannel, text: str) -> None:
        # The answer is logged by now, whether or not this arrives.
        with suppress(SurrogateError):
            if text:
                channel.send(Message("", text))

    async def _act(self, channel: TwoWayChannel, incoming: Incoming) -> str:
        """Gives what to tell the user."""
        say = PageWords(language(self._home))
        try:
            return "" if incoming.is_stranger else await self._reply(channel, incoming, say)
        except Refused as refusal:
            return f"{say(refusal.phrase)}\n{refusal}".strip()
        except (SurrogateError, OSError) as error:
            return f"{say('refused')}\n{error}"

    async def _reply(self, channel: TwoWayChannel, incoming: Incoming, say: PageWords) -> str:
        if incoming.data is None:
            hold_id, reply = await self._in_words(channel, incoming)
            return await self._answer(channel, hold_id, reply, incoming.sender or "", say)
        ticket, _, choice = incoming.data.strip().partition(" ")
        if not (hold_ids := tickets.holds_of(self._home, ticket)):
            if incoming.sender is None and time.time() < self._unknown_told + UNKNOWN_TOLD_EVERY_SECONDS:
                return ""
            self._unknown_told = time.time()
            raise Refused(404, "phone.unknown")
        if hold_ids[1:]:
            return await self._one_by_one(channel, ticket, hold_ids, say)
        is_number = choice.isdecimal() and len(choice) < 4
        if not is_number and choice != "leaning":
            raise Refused(422, "refused.blank")
        reply = UserReply(numbers=(int(choice),)) if is_number else UserReply(leaning=True)
        return await self._answer(
            channel, hold_ids[0], reply, incoming.sender or f"ticket {ticket[:4]}…", say
        )

    async def _in_words(self, channel: TwoWayChannel, incoming: Incoming) -> tuple[str, UserReply]:
        """Words answer the question that they reply to or name. A guess could answer the wrong one."""
        words = incoming.words.strip()
        if not words:
            raise Refused(422, "refused.blank")
        named = tickets.holds_of(self._home, (channel.key, incoming.reply_to or ""))
        if not named:
            *named, words = [*words.split(maxsplit=1), ""][:2]
        try:
            _, hold = await self._actions.decision(named[0])
        except Refused:
            raise Refused(404, "phone.which") from None
        if (reply := typed_reply(hold, words)) is None:
            raise Refused(422, "refused.blank")
        return hold.id, reply

    async def _answer(
        self, channel: TwoWayChannel, hold_id: str, reply: UserReply, sender: str, say: PageWords
    ) -> str:
        done = await self._actions.answer(hold_id, reply, channel.name, sender)
        answer = head(one_line(spoken(done.facts["answer"])), 300)
        return "\n".join([say("phone.answered", id=hold_id, answer=answer), *map(say.logged, done.lines)])

    async def _one_by_one(
        self, channel: TwoWayChannel, ticket: str, hold_ids: list[str], say: PageWords
    ) -> str:
        sent = 0
        for hold_id in hold_ids:
            night, _ = await self._actions.decision(hold_id)
            if hold := await asyncio.to_thread(outbox.open_hold, self._home, night.id, hold_id):
                await asyncio.to_thread(outbox.send_together, self._home, channel, [hold], [], say)
                sent += 1
        tickets.use_up(self._home, ticket)
        return "" if sent else say("refused.settled")
