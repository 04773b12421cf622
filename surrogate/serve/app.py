"""The routes, and the checks that every request passes first."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Collection
from hashlib import sha256
from typing import TypeVar

from markupsafe import Markup
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from surrogate.core.errors import BadInput, SurrogateError
from surrogate.morning.story import whole_diff
from surrogate.report.document import describe
from surrogate.report.escaping import json_line
from surrogate.report.page_words import PageWords
from surrogate.report.render import render_page
from surrogate.report.templating import shipped
from surrogate.serve import access, views
from surrogate.serve import actions as do
from surrogate.serve.actions import Actions, Done, Refused
from surrogate.serve.nights import Nights
from surrogate.store.settings import language

# Above the longest answer that is allowed, in any script.
LARGEST_REQUEST = 1_000_000
# How long a request for a view waits for it to change.
LONGEST_WAIT = 20

B = TypeVar("B", bound=do.Body)


class Page:
    """`names` are those by which the server may be addressed, besides bare addresses."""

    def __init__(self, nights: Nights, actions: Actions, names: Collection[str]) -> None:
        self._nights, self._home, self._actions, self._names = nights, nights.home, actions, names
        self.leaving = asyncio.Event()
        self._script = (shipped("templates") / "page.js").read_text(encoding="utf-8")
        digest = base64.b64encode(sha256(self._script.encode()).digest()).decode()
        self._headers = {
            "Content-Security-Policy": f"default-src 'none'; script-src 'sha256-{digest}'; "
            "connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }

    def app(self) -> Starlette:
        actions, task = self._actions, "/api/nights/{night_id}/tasks/{task}"
        routes = [
            Route("/", self._first),
            Route("/view", self._view),
            Route("/diff/{night_id}/{task}", self._diff),
            Route("/api/holds", self._holds),
            Route("/api/nights/{night_id}", self._report),
            Route("/api/holds/{hold_id}/answer", self._answer, methods=["POST"]),
            self._post("/api/rulings/{ruling_id}/confirm", actions.confirm),
            self._post("/api/rulings/{ruling_id}/overturn", actions.overturn, do.AnswerBody),
            self._post("/api/rulings/{ruling_id}/remember", actions.remember, do.RememberBody),
            self._post(f"{task}/revise", actions.revise, do.ReviseBody),
            self._post(f"{task}/correct", actions.correct, do.CorrectBody),
            self._post(f"{task}/stop", actions.drop),
            self._post("/api/nights/{night_id}/take", actions.take, do.TakeBody),
            self._post("/api/nights/{night_id}/resume", actions.resume),
            self._post("/api/nights/{night_id}/stop", actions.stop),
            self._post("/api/settings", actions.settings, do.SettingsBody),
        ]
        guards = [Middleware(GZipMiddleware, compresslevel=3), Middleware(BaseHTTPMiddleware, self._guarded)]
        return Starlette(routes=routes, middleware=guards)

    async def _guarded(self, request: Request, handle: RequestResponseEndpoint) -> Response:
        try:
            response = await self._turned_away(request) or await handle(request)
        except Refused as refusal:
            response = self._refusal(request, refusal.status, refusal.phrase, str(refusal))
        except (SurrogateError, OSError) as error:
            response = self._refusal(
                request, 422 if isinstance(error, BadInput) else 500, "refused", str(error)
            )
        except ClientDisconnect:
            response = Response(status_code=400)
        response.headers.update(self._headers)
        return response

    async def _turned_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not access.is_our_host(host, self._names):
            return _json({"error": "this server does not go by that name; give it with `serve --url`"}, 403)
        if origin is not None and origin.partition("://")[2] != host:
            return _json({"error": "the request came from another site"}, 403)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            # A cookie would go to every port of this host, a worker's server among them.
            token = request.query_params.get("token", "") if request.url.path == "/" else ""
        if not access.is_token(self._home, token.strip()):
            said = {"error": "open the address that `surrogate serve` prints, or send its token as a bearer"}
            return Response(json_line(said), 401, {"WWW-Authenticate": "Bearer"}, "application/json")
        if request.method == "POST" and request.client:
            ports = request.client.port, request.scope["server"][1]
            if await asyncio.to_thread(access.is_from_a_worker, *ports):
                return _json({"error": "only the user can do that, and this call came from a worker"}, 403)
        return None

    def _words(self, request: Request) -> PageWords:
        prefers_chinese = request.headers.get("accept-language", "").lower().startswith("zh")
        return PageWords(language(self._home, "zh" if prefers_chinese else "en"))

    def _first(self, request: Request) -> Response:
        say = self._words(request)
        values = {"view": Markup(views.view(self._nights, "/", say)), "script": Markup(self._script)}
        return HTMLResponse(render_page("page.html.j2", say, values))

    async def _view(self, request: Request) -> Response:
        route, since = request.query_params.get("route", "/"), request.query_params.get("since", "")
        await self._nights.changed(since, LONGEST_WAIT, self.leaving)
        return HTMLResponse(await asyncio.to_thread(views.view, self._nights, route, self._words(request)))

    async def _diff(self, request: Request) -> Response:
        name, number = request.path_params["task"], request.query_params.get("file", "")
        night = await self._actions.night(request.path_params["night_id"], name)
        task, say = night.tasks[name], self._words(request)
        patch = await whole_diff(self._home, night, task)
        file = int(number) if number.isdecimal() and len(number) < 9 else None
        shown = asyncio.to_thread(
            views.diff, patch, request.url.path, file, views.can_revise(night, task), say
        )
        return HTMLResponse(await shown)

    def _holds(self, request: Request) -> Response:
        with self._nights.lock:
            return _json([hold for overview in self._nights.overviews()[::-1] for hold in overview.holds])

    async def _report(self, request: Request) -> Response:
        night = await self._actions.night(request.path_params["night_id"])
        return _json(await asyncio.to_thread(describe, night))

    async def _answer(self, request: Request) -> Response:
        reply, sender = (
            (await _body(request, do.AnswerBody)).reply(),
            request.client.host if request.client else "",
        )
        return self._done(
            request, await self._actions.answer(request.path_params["hold_id"], reply, "page", sender)
        )

    def _post(
        self, path: str, act: Callable[..., Awaitable[Done]], shape: type[do.Body] | None = None
    ) -> Route:
        async def handle(request: Request) -> Response:
            body = await _body(request, shape or do.Body)
            return self._done(request, await act(**request.path_params, **({"body": body} if shape else {})))

        return Route(path, handle, methods=["POST"])

    def _done(self, request: Request, done: Done) -> Response:
        return _json(
            {"ok": not done.failed, "lines": done.lines, **done.facts, **self._notice(request, done)}
        )

    def _refusal(self, request: Request, status: int, phrase: str, detail: str) -> Response:
        notice = self._notice(request, Done(phrase, detail.splitlines(), failed=True))
        return _json({"error": detail or PageWords("en")(phrase), **notice}, status)

    def _notice(self, request: Request, done: Done) -> dict[str, str]:
        if "x-notice" not in request.headers:
            return {}
        return {"notice": render_page("page.notice.html.j2", self._words(request), vars(done))}


async def _body(request: Request, shape: type[B]) -> B:
    data = b""
    async for chunk in request.stream():
        if len(data := data + chunk) > LARGEST_REQUEST:
            raise Refused(413, "refused", f"a request may have at most {LARGEST_REQUEST:,} bytes")
    try:
        return shape.model_validate_json(data or b"{}")
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(
            422, "refused", f"{first['loc'][0] if first['loc'] else 'the body'}: {first['msg']}"
        ) from None


def _json(value: object, status: int = 200) -> Response:
    return Response(json_line(value), status, media_type="application/json")
