"""The scripted model, served as Anthropic's Messages API."""

import json
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, Self

from surrogate.agents.scripted.request import Block, Request
from surrogate.agents.scripted.script import Judge, Script
from surrogate.agents.scripted.steps import Fault, HttpError, Silence, Step

DUMMY_KEY = "scripted-model-dummy-key"
# What every reply claims to have used.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100

_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class ScriptedModel(ThreadingHTTPServer):
    """Serves inside `with`. `conversations` maps a marker in the first prompt to the steps that follow."""

    request_queue_size = 128

    def __init__(
        self, conversations: Mapping[str, Sequence[Step]] | None = None, *, judge: Judge | None = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), MessagesHandler)
        self.script = Script(conversations or {}, judge)
        self.requests: list[Request] = []
        # Sent with every reply, as a subscription's quota is.
        self.headers: dict[str, str] = {}
        self.closing = threading.Event()

    def server_bind(self) -> None:
        # HTTPServer's own looks the host's name up, which can take half a minute on macOS.
        TCPServer.server_bind(self)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"

    @property
    def env(self) -> dict[str, str]:
        """Points Claude Code here. A mandate's `pass_env` must name ANTHROPIC_API_KEY."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def requests_of(self, marker: str) -> list[Request]:
        return [request for request in self.requests if self.script.marker(request) == marker]


class MessagesHandler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def handle(self) -> None:
        # An agent that is stopped hangs up.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        size = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(size)) < size:
            return
        if self.path.partition("?")[0] != "/v1/messages":
            self._fail(HttpError(404), "")
            return
        request = Request(json.loads(body), {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        reply = self.server.script.reply(request)
        if isinstance(reply, Fault):
            self._fail(reply, request.model)
        elif request.body.get("stream"):
            self._send(
                200,
                "text/event-stream",
                "".join(_events(_message(request.model, reply))),
                self.server.headers,
            )
        else:
            self._send(200, "application/json", json.dumps(_message(request.model, reply)))

    def _fail(self, fault: Fault, model: str) -> None:
        if isinstance(fault, HttpError):
            error = {"type": _ERRORS.get(fault.status, "api_error"), "message": fault.message}
            body = json.dumps({"type": "error", "error": error})
            self._send(fault.status, "application/json", body, fault.headers)
        elif isinstance(fault, Silence):
            self.server.closing.wait()
        else:
            start = next(_events(_message(model, [])))
            self._send(200, "text/event-stream", start, {"content-length": str(2 * len(start))})

    def _send(self, status: int, kind: str, text: str, headers: Mapping[str, str] | None = None) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _message(model: str, blocks: list[Block]) -> dict[str, Any]:
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _events(message: dict[str, Any]) -> Iterator[str]:
    usage = {**message["usage"], "output_tokens": 1}
    yield server_event(
        "message_start", message={**message, "content": [], "stop_reason": None, "usage": usage}
    )
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield server_event("content_block_start", index=index, content_block=empty)
        yield server_event("content_block_delta", index=index, delta=delta)
        yield server_event("content_block_stop", index=index)
    yield server_event(
        "message_delta", delta={"stop_reason": message["stop_reason"]}, usage={"output_tokens": OUTPUT_TOKENS}
    )
    yield server_event("message_stop")


def server_event(name: str, **fields: object) -> str:
    return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
