"""What the user can do from the page or a phone. Each goes through the same code as its command."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from surrogate.coordinator.control import resume_detached, submit_async
from surrogate.core.errors import ActRefused, BadInput, SurrogateError
from surrogate.core.night import events as ev
from surrogate.core.night.state import Decision, Night
from surrogate.core.preferences import OverturnScope
from surrogate.morning.acts import Choice, Morning, must_be_open, must_be_reversible, must_be_revisable
from surrogate.morning.nights import Finder
from surrogate.morning.replies import UserReply
from surrogate.report.rulings import Record
from surrogate.serve.nights import Nights
from surrogate.store.journal import now
from surrogate.store.log import read_night
from surrogate.store.settings import save_setting


class Refused(Exception):
    """Nothing changed. `status` is HTTP's, and `phrase` says why in the user's language."""

    def __init__(self, status: int, phrase: str, detail: str = "") -> None:
        super().__init__(detail)
        self.status, self.phrase = status, phrase


@dataclass
class Done:
    phrase: str
    # What the same command would have printed beyond that.
    lines: list[str] = field(default_factory=list)
    to_remember: str | None = None
    failed: bool = False
    facts: Record = field(default_factory=dict)


class Body(BaseModel):
    model_config = ConfigDict(strict=True)


class AnswerBody(Body):
    option: int | list[int] | None = None
    answer: str | None = None
    leaning: bool = False
    scope: OverturnScope = "always"

    def reply(self) -> UserReply:
        numbers = [self.option] if isinstance(self.option, int) else self.option or []
        if not (numbers or self.leaning or (self.answer or "").strip()):
            raise Refused(422, "refused.blank")
        return UserReply(self.answer, tuple(numbers), self.leaning)


class RememberBody(Body):
    everywhere: bool = False


class LineComment(Body):
    path: str
    line: int
    removed: bool = False
    text: str


class ReviseBody(Body):
    text: str = ""
    comments: list[LineComment] = []


class CorrectBody(Body):
    """One command a line."""

    setup: str | None = None
    done_when: str | None = None


class TakeBody(Body):
    tasks: list[str] = []


class SettingsBody(Body):
    lang: Literal["en", "zh"]


class Actions:
    def __init__(self, nights: Nights) -> None:
        self._nights, self._home = nights, nights.home
        self._starting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._taking = asyncio.Lock()
        self._background: set[asyncio.Task[None]] = set()

    async def answer(self, hold_id: str, reply: UserReply, channel: str, sender: str) -> Done:
        night, hold = await self.decision(hold_id)
        _settled_unless(lambda: must_be_open(night, hold))
        choice = Choice(night, hold, reply.answer_to(hold))
        lines = await self._as_command(night, lambda morning: morning.answer([choice]), channel, sender)
        teaches = hold.kind in ("question", "decision")
        return Done(
            "did.answer", lines, hold.id if teaches else None, facts={"id": hold.id, "answer": choice.answer}
        )

    async def confirm(self, ruling_id: str) -> Done:
        night, ruling = await self.decision(ruling_id)
        if ruling.confirmed:
            raise Refused(409, "refused.settled")
        await self._submit(night.id, ev.Confirmed(id=ruling.id, task=ruling.task))
        return Done("did.confirm", to_remember=ruling.id)

    async def overturn(self, ruling_id: str, body: AnswerBody) -> Done:
        reply, (night, ruling) = body.reply(), await self.decision(ruling_id)
        _settled_unless(lambda: must_be_reversible(night, ruling))
        choice = Choice(night, ruling, reply.answer_to(ruling))
        lines = await self._as_command(night, lambda morning: morning.overturn(choice, body.scope))
        return Done("did.overturn", lines, ruling.id)

    async def remember(self, ruling_id: str, body: RememberBody) -> Done:
        """As a command of its own, since it loads a model, which a server that stays up should not keep."""
        _, ruling = await self.decision(ruling_id)
        command = [
            sys.executable,
            "-P",
            "-m",
            "surrogate",
            "--home",
            str(self._home.root),
            "prefs",
            "remember",
        ]
        process = await asyncio.create_subprocess_exec(
            *command,
            ruling.id,
            *(["--everywhere"] if body.everywhere else []),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        lines = (await process.communicate())[0].decode(errors="replace").splitlines()
        if process.returncode or any(line.startswith("Not remembered") for line in lines):
            return Done("did.not_remember", lines, failed=True)
        return Done("did.remember", lines[1:] or lines)

    async def revise(self, night_id: str, task: str, body: ReviseBody) -> Done:
        night = await self.night(night_id, task)
        comments = [
            f"On {'the removed ' * c.removed}line {c.line} of {c.path}: {c.text.strip()}"
            for c in body.comments
            if c.text.strip()
        ]
        if not (text := "\n\n".join([body.text, *comments]).strip()):
            raise Refused(422, "refused.blank")
        must_be_revisable(night, task)
        return Done("did.revise", await self._as_command(night, lambda it: it.revise(night, task, text)))

    async def correct(self, night_id: str, task: str, body: CorrectBody) -> Done:
        night = await self.night(night_id, task)
        setup, checks = (
            None if text is None else tuple(filter(None, map(str.strip, text.splitlines())))
            for text in (body.setup, body.done_when)
        )
        if setup is None and checks is None:
            raise Refused(422, "refused.blank")
        act = ev.Corrected(task=task, setup=setup, done_when=checks)
        return Done("did.correct", await self._as_command(night, lambda it: it.correct(night, act)))

    async def drop(self, night_id: str, task: str) -> Done:
        await self._submit((await self.night(night_id, task)).id, ev.Dropped(task=task))
        return Done("did.drop")

    async def take(self, night_id: str, body: TakeBody) -> Done:
        # Slow to import, and large to keep.
        from surrogate.morning.take.take import take_async

        async with self._taking:
            night = await self.night(night_id, *body.tasks)
            if any(night.tasks[name].taken for name in body.tasks):
                raise Refused(409, "refused.settled")
            result = await take_async(self._home, night, body.tasks)
        lines = [*result.lines, *map(str, result.left_out)]
        facts: dict[str, object] = {"branches": [branch.name for branch in result.branches]}
        return Done("did.take" if result.ok else "did.take_part", lines, failed=not result.ok, facts=facts)

    async def resume(self, night_id: str) -> Done:
        await self._send_on((await self.night(night_id)).id)
        if trouble := self._nights.troubles.get(night_id):
            raise SurrogateError(trouble)
        return Done("did.resume")

    async def stop(self, night_id: str) -> Done:
        await self._submit((await self.night(night_id)).id, ev.StopRequested())
        return Done("did.stop")

    async def settings(self, body: SettingsBody) -> Done:
        from surrogate.coordinator.saved_reports import write_reports

        def save() -> None:
            save_setting(self._home, "lang", body.lang)
            with self._nights.lock:
                for overview in self._nights.overviews()[:1]:
                    if overview.readable:
                        write_reports(self._home, self._nights.night(overview.night)[0])

        await asyncio.to_thread(save)
        return Done("did.save")

    async def decision(self, given: str) -> tuple[Night, Decision]:
        try:
            return await asyncio.to_thread(Finder(self._home).find, given)
        except BadInput as error:
            raise Refused(404, "refused.unknown", error.problems[0].what) from None

    async def night(self, night_id: str, *tasks: str) -> Night:
        if night_id not in self._home.nights():
            raise Refused(404, "refused.unknown", f"there is no night {night_id!r}")
        night = await asyncio.to_thread(read_night, self._home, night_id)
        if unknown := [name for name in tasks if name not in night.tasks]:
            raise Refused(404, "refused.unknown", f"night {night_id} has no task {unknown[0]!r}")
        return night

    async def _submit(self, night_id: str, act: ev.UserAct) -> None:
        try:
            await submit_async(self._home, night_id, [act])
        except ActRefused as error:
            raise Refused(409, "refused.settled", str(error)) from None

    async def _as_command(self, night: Night, act: Callable[[Morning], None], *origin: str) -> list[str]:
        """Returns once the act is on disk. The night is sent on meanwhile."""
        lines: list[str] = []
        try:
            await asyncio.to_thread(act, Morning(self._home, lines.append, *origin))
        except ActRefused as error:
            raise Refused(409, "refused.settled", str(error)) from None
        sending = asyncio.create_task(self._send_on(night.id))
        self._background.add(sending)
        sending.add_done_callback(self._background.discard)
        # The first line only repeats the act.
        return lines[1:]

    async def _send_on(self, night_id: str) -> None:
        async with self._starting[night_id]:
            try:
                await asyncio.to_thread(resume_detached, self._home, night_id)
            except (SurrogateError, OSError) as error:
                self._nights.stuck_since[night_id] = now()
                self._nights.troubles[night_id] = f"What you decided is saved, but {error}"
            else:
                self._nights.troubles.pop(night_id, None)

    async def finish(self) -> None:
        """A server that is told to end first sends on the nights that it has answered."""
        await asyncio.gather(*self._background)


def _settled_unless(check: Callable[[], None]) -> None:
    try:
        check()
    except BadInput as error:
        raise Refused(409, "refused.settled", str(error)) from None
