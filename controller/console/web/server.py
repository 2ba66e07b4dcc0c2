"""The web process. It passes views on and commands back, and knows nothing of a visit."""

import asyncio
import socket
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec
import uvicorn
from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse

from controller.console.frames import Update
from controller.console.web.guard import Guard
from controller.console.web.mirror import paint_png
from controller.console.web.relay import Relay
from controller.runtime.isolated import ignore_terminal
from labfiles.layout import report_path

_PAGE = Path(__file__).parents[1] / "page"
# Not `mimetypes`: on Windows it asks the registry, which may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_LARGEST_COMMAND = 32_000


class _Named(msgspec.Struct):
    """All that this process needs of a command. The controller reads the rest."""

    do: str


def build_app(relay: Relay, dataset: Path) -> FastAPI:
    app = FastAPI(openapi_url=None)
    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}
    easel = asyncio.Lock()

    @app.post("/command")
    async def command(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_COMMAND:
                return JSONResponse({"refusal": "That is too long. Shorten it."}, 413)
        try:
            name = msgspec.json.decode(body, type=_Named).do
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return JSONResponse({"refusal": f"That cannot be used: {error}."}, 400)
        if name == "stop":
            relay.stop()
            return JSONResponse({"refusal": None, "message": None})
        reply = await relay.ask(body)
        answer = {"refusal": reply.refusal, "message": reply.message, "question": reply.question}
        return JSONResponse(answer, 400 if reply.malformed else 409 if reply.refusal else 200)

    @app.websocket("/live")
    async def live(viewer: WebSocket) -> None:
        """Each message is the whole view. A slow viewer skips some, and holds up nobody."""

        async def feed() -> None:
            seen: Update | None = None
            with suppress(WebSocketDisconnect, RuntimeError):
                while seen := await relay.newer_than(seen):
                    await viewer.send_text(bytes(seen.view).decode())

        await viewer.accept()
        feeding = asyncio.create_task(feed())
        await viewer.receive()  # it has left; or it talks, which no page does, and is dropped
        feeding.cancel()

    @app.get("/view")
    async def view() -> Response:
        return Response(bytes((await relay.newer_than(None)).view), media_type="application/json")

    @app.get("/mirror/{key}.png")
    async def mirror(key: int) -> Response:
        if shown := next((scene for scene in relay.scenes if scene.key == key), None):
            async with easel:  # off the loop and one at a time, so that STOP is not kept waiting
                with suppress(OSError):
                    png = await asyncio.to_thread(paint_png, shown)
                    return Response(png, media_type="image/png")
        return PlainTextResponse("There is no screen to show.", 404)

    @app.get("/report/{subject_id}")
    def report(subject_id: str) -> Response:
        path = report_path(dataset, subject_id)
        if not (subject_id.replace("_", "").replace("-", "").isalnum() and path.is_file()):
            return PlainTextResponse("There is no such report. Export the visit first.", 404)
        return HTMLResponse(path.read_bytes(), headers={"content-security-policy": _REPORT_POLICY})

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        if path := files.get(name):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return PlainTextResponse("There is no such page.", 404)

    return app


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        """Ctrl-C is the controller's to act on. This process ends when its pipe does."""


def serve(
    listener: socket.socket, pipe: Connection, token: str, secret: str, dataset: Path
) -> None:
    ignore_terminal()

    async def run() -> None:
        app = Guard(build_app(Relay(pipe, secret), dataset), token, listener.getsockname()[1])
        config = uvicorn.Config(
            app, lifespan="off", log_config=None, access_log=False, proxy_headers=False,
            server_header=False, ws_max_size=1024, ws_per_message_deflate=False,
        )  # fmt: skip
        await _Server(config).serve([listener])

    asyncio.run(run())
