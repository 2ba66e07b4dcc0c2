"""Who may talk to the console. It can move liquid, so every request passes here first."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'self'; img-src 'self' data:; connect-src 'self' ws://{host}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_ALWAYS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",  # the address holds the token
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    """Serves `app` under `/TOKEN/`. A cookie would not do: browsers send it to every local port."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if objection := self._objection(scope["path"], headers):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
            else:
                await PlainTextResponse(objection, 403)(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = {"content-security-policy": _POLICY.format(host=headers["host"])}
                own = Headers(raw=message["headers"])
                more = Headers({k: v for k, v in (_ALWAYS | policy).items() if k not in own})
                message["headers"] = [*own.raw, *more.raw]
            await send(message)

        await self._app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _objection(self, path: str, headers: Headers) -> str | None:
        # A web site can point a name of its own at 127.0.0.1, and is then its own origin.
        if (host := headers.get("host")) not in self._hosts:
            return "The console answers only at 127.0.0.1 or localhost."
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return "The console takes no requests from other pages."
        given = path.removeprefix("/").partition("/")[0]
        if not hmac.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return "Open the whole address that `pavctl console` printed. It is new at each start."
        return None
