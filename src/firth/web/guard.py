"""Who may ask: only this server's own pages, on this machine, with the token made at the start."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from firth.web.uploads import LARGEST_UPLOAD

_LARGEST_REQUEST = 4 << 20
# Nothing may be loaded from or sent elsewhere. Vega compiles its expressions, and so needs eval.
_POLICY = (
    "default-src 'none'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    """The token goes in a header, not a cookie, which every other port of the machine would get."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, f"Bearer {token}".encode()
        self._hosts = {f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                kept = "no-store" if scope["path"].startswith("/api") else "no-cache"
                MutableHeaders(scope=message).update(_HEADERS | {"cache-control": kept})
            await send(message)

        if scope["type"] == "http":
            refusal = self._refusal(scope["path"], Headers(scope=scope))
            app = (
                JSONResponse({"error": refusal[1]}, refusal[0], {"connection": "close"})
                if refusal
                else self._app
            )
            await app(scope, receive, send_guarded)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return (
                403,
                "The workbench answers only its own pages. Open the address that it printed.",
            )
        if not (path == "/" or path.startswith("/static/")):
            given = headers.get("authorization", "").encode("latin-1")
            if not secrets.compare_digest(given, self._token):
                return (
                    401,
                    "This page lacks the key. Open the whole address that `firth explore` printed.",
                )
        most, size = (
            LARGEST_UPLOAD if path == "/api/files" else _LARGEST_REQUEST,
            headers.get("content-length", "0"),
        )
        if "transfer-encoding" in headers or not size.isdecimal():
            return 411, "A request must state its size."
        if int(size) > most:
            return (
                413,
                f"That is over the limit of {most >> 20:,} MiB. Name large files on the command "
                "line.",
            )
        return None
