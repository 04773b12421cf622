"""One run of an ACP agent's process: open a session, prompt it, and serve what it asks for."""

import asyncio
import sqlite3
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

from surrogate.agents.acp import calls, forms
from surrogate.agents.acp.meter import AcpMeter
from surrogate.agents.acp.process import AgentProcess, prepare, started
from surrogate.agents.acp.profile import AcpError, AcpProfile, Job, Json, dig, table, tables
from surrogate.agents.model import LONGEST_REPLY
from surrogate.agents.worker import Ending, Failed, Finished, Held, WorkerCallbacks
from surrogate.core.agent_table import AGENTS
from surrogate.core.night.events import Session
from surrogate.core.text import head, one_line, tail
from surrogate.core.work import Cost
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

PROTOCOL = 1
OPENING_SECONDS = 180
# How long an agent has to stop at a hold, and to follow stray output with a message.
GRACE_SECONDS = 10
# The protocol gives a refusal no words, so each round of them costs a prompt.
MOST_PROMPTS = 30
_LONGEST_UNHEARD = 8_000

_GO_ON = "You were interrupted. Check the files, ask again any question that got no answer, and go on."
_AFTER_NEWS = "Go on with the task. If it is finished, give your final message again."
_STOPS = {
    "max_tokens": "reached the limit of its model's tokens",
    "max_turn_requests": "reached its own limit of requests",
    "refusal": "was refused by its model",
    "cancelled": "cancelled its turn",
}

# Is told of each call that the agent finished without the guard's leave.
Unasked = Callable[[Json], Awaitable[None]]


class AcpConversation:
    def __init__(
        self,
        profile: AcpProfile,
        program: Sequence[str],
        job: Job,
        callbacks: WorkerCallbacks,
        unasked: Unasked,
    ) -> None:
        self._profile, self._program, self._job, self._callbacks = profile, program, job, callbacks
        self._kind = AGENTS[profile.name]
        self.title = Path(program[0]).name if self._kind.takes_argv else self._kind.title
        self._unasked = unasked
        self._agent: AgentProcess | None = None
        self._session: Session = {}
        self._meter = AcpMeter({}, job.price)
        # False while a load replays what the log already has.
        self._live = False
        self._calls: dict[str, Json] = {}
        self._described: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._allowed: set[str] = set()
        # Its words since its last tool call, and the last that it finished saying.
        self._saying, self._said = "", ""
        # Reasons for refusals, and answers that no form could hold, for its next prompt.
        self._unheard: list[str] = []
        # One message at a time, so that no call slips past a question that is about to be held.
        self._in_order = asyncio.Lock()
        self._held = asyncio.Event()
        self._fault: Exception | None = None

    @property
    def last_words(self) -> str:
        said = tail(one_line(self._saying or self._said), 300)
        words = " ".join(filter(None, (said, self._agent.printed if self._agent else "")))
        return f" Its last words: {words}" if words else ""

    async def run(
        self, run_config: RunConfig, launcher: Launcher, state: Path, known: Session, brief: str, message: str
    ) -> Ending:
        """Go on in the `known` session with `message` if it can be loaded, and else begin with `brief`."""
        profile = self._profile
        try:
            argv, config = await asyncio.to_thread(
                prepare, profile, self._program, self._job, run_config, state
            )
            async with started(argv, config, launcher, self.title, profile.log_in, self._serve) as agent:
                self._agent = agent
                try:
                    # A crash may have come between the opening of a session and its first prompt.
                    briefed = await self._open(agent, known, state) and "briefed" in known
                    news = [*filter(None, [known.get("unheard")]), message or _GO_ON]
                    return await self._converse(agent, "\n\n".join(news) if briefed else brief)
                except ConnectionError:
                    raise AcpError("error", f"{self.title} {await agent.how_it_ended()}") from None
                finally:
                    await asyncio.shield(self._wind_up())
        except AcpError as error:
            if self._held.is_set() and not self._fault:
                return Held()
            if error.failed.kind != "error":
                return error.failed
            return Failed(kind="error", reason=f"{error}.{self.last_words}")
        except OSError as error:
            return Failed(kind="error", reason=f"cannot run {self.title}: {error}")

    async def _open(self, agent: AgentProcess, known: Session, state: Path) -> bool:
        """Whether the earlier conversation goes on."""
        client = {"name": "decision-surrogate", "version": "1"}
        offered: Json = {"elicitation": {"form": {}}} if self._job.tools == "all" else {}
        hello = await self._call(
            agent, "initialize", protocolVersion=PROTOCOL, clientCapabilities=offered, clientInfo=client
        )
        if (version := hello.get("protocolVersion")) != PROTOCOL:
            raise AcpError("error", f"{self.title} speaks version {version!s:.20} of ACP, and not {PROTOCOL}")
        place = {"cwd": str(self._job.tree), "mcpServers": []}
        can = table(hello, "agentCapabilities")
        resumes = dig(can, "sessionCapabilities", "resume") is not None
        method = "session/load" if can.get("loadSession") else "session/resume" if resumes else None
        # The protocol cannot copy a conversation to a side task, or cut one short.
        if method and known.get("id") and known.get("folder") == str(state):
            try:
                await self._call(agent, method, sessionId=known["id"], **place)
            except AcpError as error:
                if error.failed.kind != "error":
                    raise
                await self._callbacks.warn(
                    f"{self.title} lost its conversation, and began again from its brief ({error})"
                )
            else:
                self._session, self._meter = known, AcpMeter(known, self._job.price)
                return True
        opened = await self._call(agent, "session/new", **place)
        if not isinstance(session := opened.get("sessionId"), str):
            raise AcpError("error", f"{self.title} opened no session")
        self._session = {"id": session, "folder": str(state)}
        await self._callbacks.remember(self._session)
        if self._job.model and self._kind.takes_argv:
            await self._choose_model(agent, opened)
        return False

    async def _choose_model(self, agent: AgentProcess, opened: Json) -> None:
        """A known agent is told its model at its start."""
        session, model = self._session["id"], self._job.model
        for option in tables(opened, "configOptions"):
            if option.get("category") == "model":
                choice = {"sessionId": session, "configId": option.get("id"), "value": model}
                await self._call(agent, "session/set_config_option", **choice)
                return
        await self._callbacks.warn(f"{self.title} offers no choice of model, so it does not use {model}")

    async def _converse(self, agent: AgentProcess, prompt: str) -> Ending:
        for _ in range(MOST_PROMPTS):
            await self._caught_up()
            self._live, self._said = True, ""
            text = [{"type": "text", "text": prompt}]
            reply = await self._call(agent, "session/prompt", sessionId=self._session["id"], prompt=text)
            await self._caught_up()
            self._end_of_words()
            await self._has_heard()
            await self._read_total()
            await self._spend(self._meter.from_reply(reply))
            if self._fault:
                raise AcpError("error", f"{self.title} could not be served: {self._fault!r}")
            # With no question, `ask` only tells whether a `surrogate ask` of this turn was held.
            if self._held.is_set() or (self._unheard and (await self._callbacks.ask(())).hold):
                return Held()
            if self._unheard:
                prompt, self._unheard = "\n\n".join([*self._unheard, _AFTER_NEWS]), []
            elif (stop := str(reply.get("stopReason"))) == "end_turn":
                return Finished(text=self._said)
            else:
                raise AcpError("error", f"{self.title} {_STOPS.get(stop, 'gave no reason for stopping')}")
        raise AcpError("error", f"{self.title} was refused a call in each of {MOST_PROMPTS} turns")

    async def _call(self, agent: AgentProcess, method: str, **params: object) -> Json:
        """How long a prompt may be silent is the watchdog's to say, since it can see the processes."""
        clock, waiting = asyncio.get_running_loop().time, asyncio.create_task(agent.call(method, **params))
        began = running = clock()
        try:
            while not (await asyncio.wait([waiting], timeout=1))[0]:
                running = running if self._held.is_set() else clock()
                if clock() > running + GRACE_SECONDS:
                    raise AcpError("error", f"{self.title} did not stop: {self._fault or 'it is held'}")
                if not self._live and clock() > began + OPENING_SECONDS:
                    raise AcpError("error", f"{self.title} did not answer within {OPENING_SECONDS} s")
                # A known agent may log a stray line and then think for long.
                stray = agent.nonsense_since if self._kind.takes_argv and not self._calls else None
                if stray and clock() > stray + GRACE_SECONDS and not self._in_order.locked():
                    raise AcpError("error", f"{self.title} printed what is not ACP")
            return waiting.result()
        finally:
            waiting.cancel()

    async def _caught_up(self) -> None:
        async with self._in_order:
            pass

    async def _wind_up(self) -> None:
        self._end_of_words()
        if not self._live:
            return
        await self._read_total()
        if self._unheard or "unheard" in self._session:
            kept = {name: value for name, value in self._session.items() if name != "unheard"}
            owed = {"unheard": tail("\n\n".join(self._unheard), _LONGEST_UNHEARD)} if self._unheard else {}
            await self._callbacks.remember(kept | owed)

    async def _serve(self, method: str, params: Json) -> Json | None:
        self._callbacks.alive()
        try:
            match method:
                case "session/update" if self._live:
                    await self._updated(table(params, "update"))
                case "session/request_permission":
                    return await self._permission(params)
                case "elicitation/create":
                    async with self._in_order:
                        return await self._form(params)
        except Exception as error:
            # Merely refused, the model would go on by a guess of its own.
            self._fault = error
            await self._stop()
        return None

    async def _stop(self) -> None:
        if self._agent and not self._held.is_set():
            self._held.set()
            await self._agent.notify("session/cancel", sessionId=self._session.get("id"))

    def _noted(self, news: Json) -> tuple[str, Json]:
        name = str(news.get("toolCallId"))
        call = self._calls[name] = calls.merged(self._calls.get(name, {}), news)
        return name, self._profile.completed(call, self._job.mcp)

    async def _updated(self, update: Json) -> None:
        async with self._in_order:
            match update.get("sessionUpdate"):
                case "agent_message_chunk" if isinstance(text := dig(update, "content", "text"), str):
                    await self._has_heard()
                    self._saying = (self._saying + text)[-LONGEST_REPLY:]
                case "tool_call" | "tool_call_update":
                    await self._call_updated(update)
            await self._spend(self._meter.from_update(update, self._profile.tokens_in(update)))

    async def _call_updated(self, update: Json) -> None:
        self._end_of_words()
        await self._has_heard()
        name, call = self._noted(update)
        if update.get("status") == "in_progress":
            self._described[name].set()
        if update.get("status") not in ("completed", "failed"):
            return
        if update["status"] == "completed" and name not in self._allowed:
            self._callbacks.activity("tool", calls.shown(call))
            await self._unasked(call)
        if output := calls.output_of(update):
            self._callbacks.activity("output", output)
        del self._calls[name]
        self._described.pop(name, None)
        self._allowed.discard(name)
        await self._read_total()

    async def _permission(self, request: Json) -> Json:
        news = table(request, "toolCall")
        if self._profile.asks_early:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._described[str(news.get("toolCallId"))].wait(), GRACE_SECONDS)
        async with self._in_order:
            self._end_of_words()
            await self._has_heard()
            name, call = self._noted(news)
            # A standing permission would let later calls by unseen, so only these two are ever chosen.
            options = {str(each.get("kind")): each.get("optionId") for each in tables(request, "options")}
            if not self._held.is_set() and await self._allows(call, "allow_once" in options):
                self._allowed.add(name)
                return {"outcome": {"outcome": "selected", "optionId": options["allow_once"]}}
            if "reject_once" in options:
                return {"outcome": {"outcome": "selected", "optionId": options["reject_once"]}}
            return {"outcome": {"outcome": "cancelled"}}

    async def _allows(self, call: Json, just_once: bool) -> bool:
        asked, what = calls.guard_calls(call), head(calls.shown(call), 300)
        if not (asked and just_once):
            reason = calls.UNCLEAR if just_once else "The request cannot be allowed for this call alone."
            await self._callbacks.blocked(None, what, reason)
            self._unheard.append(f"The guard refused `{what}`. {reason}")
            return False
        for tool, fields in asked:
            verdict = await self._callbacks.vet(tool, fields, self._job.tree)
            if verdict.allow:
                continue
            if verdict.line is None:
                # No red line is crossed: the task is on hold.
                await self._stop()
            else:
                self._unheard.append(
                    f"The guard refused `{what}`. Red line ({verdict.line}): {verdict.reason}"
                )
            return False
        return True

    async def _form(self, form: Json) -> Json:
        if form.get("mode", "form") != "form" or self._job.tools != "all" or self._held.is_set():
            return {"action": "cancel"}
        self._end_of_words()
        await self._has_heard()
        fields = forms.fields_of(form)
        reply = await self._callbacks.ask([each.question for each in fields])
        if reply.hold is not None:
            await self._stop()
        elif filled := forms.filled_in(fields, reply.answers):
            return filled
        else:
            # The turn ends here, so that the agent hears the answer before it acts.
            self._unheard.append(forms.in_words(fields, reply.answers))
            assert self._agent
            await self._agent.notify("session/cancel", sessionId=self._session["id"])
        return {"action": "cancel"}

    async def _has_heard(self) -> None:
        if self._live and "briefed" not in self._session:
            self._session = {**self._session, "briefed": "yes"}
            await self._callbacks.remember(self._session)

    def _end_of_words(self) -> None:
        if words := self._saying.strip():
            self._said = words
            self._callbacks.activity("said", words)
        self._saying = ""

    async def _read_total(self) -> None:
        try:
            total = await asyncio.to_thread(self._profile.total, self._job.folder, self._session["id"])
        except sqlite3.Error as error:
            if "unmetered" not in self._session:
                self._session = {**self._session, "unmetered": "told"}
                await self._callbacks.warn(
                    f"{self.title}'s spend could not be read ({error}), so the budgets see it late"
                )
            return
        if total:
            await self._spend(self._meter.from_total(total))

    async def _spend(self, cost: Cost) -> None:
        if cost == Cost():
            return
        # First, since after a crash between the two it is safer to count twice than not at all.
        await self._callbacks.spent(cost)
        if (session := self._session | self._meter.counted) != self._session:
            self._session = session
            await self._callbacks.remember(session)
