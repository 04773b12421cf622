"""One stretch of a task's thread. Every question ends a turn, since a fork can cut only between turns."""

import asyncio
from contextlib import suppress

from surrogate.agents.codex import asking
from surrogate.agents.codex.confinement import EXTERNAL, sandbox_policy
from surrogate.agents.codex.failures import CodexError, failure
from surrogate.agents.codex.gate import ToolCallVetter
from surrogate.agents.codex.guarded import open_thread
from surrogate.agents.codex.handover import home_of, taken_over
from surrogate.agents.codex.meter import CodexTokenMeter
from surrogate.agents.codex.model import strict
from surrogate.agents.codex.rpc import TOOL_CALL, AppServerConnection, Json, RequestRefused
from surrogate.agents.outcome import OUTCOME_SCHEMA, typed_ending
from surrogate.agents.worker import Ending, Finished, Held, Turn, WorkerCallbacks
from surrogate.core.question import Question

_GO_ON = "You were interrupted. Go on with the task from where you were."
_ASK_THE_REST = "Ask again any question of your last call that this leaves unanswered."
_UNCONFINED = (
    "`sandbox` is off and Codex's own sandbox does not work here, so only the guard limits its commands."
)
# A tool call starts before its reply has ended, and only the end says what the reply cost.
_REPLY_TAIL_SECONDS = 0.5
_RECOUNT_SECONDS = 5
# What Codex reports as it starts to act, under the id that the hook saw.
_ACTS = ("commandExecution", "fileChange")


class CodexConversation:
    def __init__(
        self,
        server: AppServerConnection,
        turn: Turn,
        callbacks: WorkerCallbacks,
        gate: ToolCallVetter,
        model: str | None,
    ) -> None:
        self._server, self._turn, self._callbacks, self._gate, self._model = (
            server,
            turn,
            callbacks,
            gate,
            model,
        )
        self._meter = CodexTokenMeter(turn.price)
        self._thread = self._last_turn = self._said = ""
        self._questions: list[Question] = []
        # The threads with a turn under way, subagents' included.
        self._busy: set[str] = set()
        self._uncounted = False
        # The session carries a message that came while a question was still held.
        self._owed = "unheard" in (turn.session or {})

    async def run(self) -> Ending:
        policy = await sandbox_policy(self._server, self._turn)
        if policy is None:
            await self._callbacks.warn(_UNCONFINED)
        news = await self._open()
        while True:
            answers = ""
            if self._questions:
                reply = await self._callbacks.ask(self._questions, cursor=self._cursor)
                if reply.hold is not None:
                    if news:
                        await self._remember(unheard=news)
                    return Held()
                answers, self._questions = asking.answered(self._questions, reply.answers), []
            prompt = _joined(answers, news) or _GO_ON
            ended, news = await self._take_turn(prompt, policy or EXTERNAL), ""
            if self._questions:
                continue
            if ended["status"] == "completed":
                if self._turn.wants_outcome:
                    return typed_ending(self._said, self._cursor)
                return Finished(text=self._said, cursor=self._cursor)
            return failure(ended["error"] or {"message": "the turn was cut short"}, self._meter.resets_at)

    @property
    def _cursor(self) -> str:
        return f"{self._thread}/{self._last_turn}"

    async def _open(self) -> str:
        """Open the thread, and give what it has yet to hear."""
        turn, lost = self._turn, None
        if turn.session or turn.fork_at:
            try:
                return await self._reopen()
            except RequestRefused as refusal:
                lost = refusal
        await self._open_thread("thread/start", dynamicTools=[asking.TOOL])
        if lost:
            await self._callbacks.warn(
                f"Codex lost its conversation, and began again from the brief ({lost})."
            )
        return turn.brief

    async def _reopen(self) -> str:
        turn, session = self._turn, self._turn.session or {}
        unheard = session.get("unheard", "")
        if turn.fork_at:
            thread, _, last = turn.fork_at.partition("/")
            await self._open_thread("thread/fork", threadId=thread, lastTurnId=last, excludeTurns=True)
        else:
            await self._open_thread("thread/resume", threadId=session.get("thread", ""), excludeTurns=True)
        # Codex never repeats an interrupted call, so its questions are put to the desk from the history.
        history = await self._server.call(
            "thread/turns/list", threadId=self._thread, limit=1, itemsView="full"
        )
        for last_turn in history["data"]:
            self._last_turn, self._questions = last_turn["id"], asking.left_open(last_turn)
        if turn.fork_at and turn.message:
            # The message has the new answer, and the desk may have none for a branch that explores.
            several, self._questions = len(self._questions) > 1, []
            return _joined(turn.message, _ASK_THE_REST if several else "")
        return _joined(unheard, "" if self._questions and turn.only_answers else turn.message)

    async def _open_thread(self, method: str, **params: object) -> None:
        # A fork would fall back to the default model.
        cwd = self._turn.run_config.cwd
        self._thread = await open_thread(self._server, method, cwd, model=self._model, **params)
        if self._thread != (self._turn.session or {}).get("thread") or taken_over(self._turn):
            await self._remember()

    async def _remember(self, **more: str) -> None:
        await self._callbacks.remember({"thread": self._thread, "home": str(home_of(self._turn)), **more})

    async def _take_turn(self, prompt: str, policy: Json) -> Json:
        self._gate.no_question.set()
        text = [{"type": "text", "text": prompt}]
        typed = {"outputSchema": strict(OUTCOME_SCHEMA)} if self._turn.wants_outcome else {}
        started = await self._server.call(
            "turn/start", threadId=self._thread, input=text, sandboxPolicy=policy, **typed
        )
        self._last_turn, self._said = started["turn"]["id"], ""
        if self._owed:
            self._owed = False
            await self._remember()
        ended: Json = {}
        # Finished work includes that of subagents, which would die with the server.
        while not ended or (self._busy and ended["status"] == "completed" and not self._questions):
            event = await self._server.event()
            await self._note(event)
            if event["method"] == "turn/completed" and event["params"]["turn"]["id"] == self._last_turn:
                ended = event["params"]["turn"]
        if self._uncounted:
            await self._recount()
        return ended

    async def _recount(self) -> None:
        """An interrupt may swallow the notice of the last reply's tokens. A full resume repeats it."""
        with suppress(RequestRefused, TimeoutError):
            await self._server.call("thread/resume", threadId=self._thread)
            async with asyncio.timeout(_RECOUNT_SECONDS):
                while self._uncounted:
                    await self._note(await self._server.event())
        self._uncounted = False

    async def _note(self, event: Json) -> None:
        self._callbacks.alive()
        if cost := self._meter.read(event):
            await self._callbacks.spent(cost, quota=self._meter.quota, overage=self._meter.overage)
        params = event.get("params", {})
        match event["method"], params.get("item"):
            case "turn/started", _:
                self._busy.add(params["threadId"])
            case "thread/tokenUsage/updated", _ if params["threadId"] == self._thread:
                self._uncounted = False
            case "turn/completed", _:
                self._busy.discard(params["threadId"])
            case "item/completed", {"type": "agentMessage", "text": text} if (
                params["threadId"] == self._thread
            ):
                self._said = text
                self._callbacks.activity("said", text)
            case "item/completed", {"type": "commandExecution", "aggregatedOutput": str(text)}:
                self._callbacks.activity("output", text)
            case "item/started", {"type": kind, "id": call} if (
                kind in _ACTS and call not in self._gate.allowed
            ):
                what = "Codex began a tool call that the guard had not allowed, and was stopped"
                raise CodexError("fatal", what, "look at the task's tree, then run `surrogate doctor`")
            case "mcpServer/startupStatus/updated", _ if params.get("status") == "failed":
                await self._callbacks.warn(f"the MCP server {params['name']} did not start")
            case method, _ if method == TOOL_CALL:
                await self._asked(event)

    async def _asked(self, request: Json) -> None:
        try:
            if request["params"]["threadId"] != self._thread:
                raise ValueError(asking.ONLY_THE_MAIN_AGENT)
            self._questions += asking.questions_in(request["params"]["arguments"])
        except ValueError as error:
            self._server.tool_result(request, str(error), success=False)
            return
        if self._gate.no_question.is_set():
            self._gate.no_question.clear()
            self._uncounted = True
            await asyncio.sleep(_REPLY_TAIL_SECONDS)
            # Before the ruling, since `exec` stops waiting for a slow call and lets the model go on.
            with suppress(RequestRefused):
                await self._server.call("turn/interrupt", threadId=self._thread, turnId=self._last_turn)


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
