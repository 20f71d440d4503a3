"""Who may come in. It stands before every route and the WebSocket."""

import hmac
import json
from http.cookies import CookieError, SimpleCookie
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from robot_agent.operations import backup

LOOPBACK = ("127.0.0.1", "localhost", "::1")
COOKIE = "robot_agent_token"
MAX_BYTES = 64_000
UPLOADS = {
    "/api/restore": backup.MAX_BYTES,
    "/api/things/show": 15_000_000,
    "/api/floors/import": 70_000_000,
    "/api/skill-file": 1_000_000,
    "/api/rules/import": 256_000,
}
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


class AccessControl:
    """On loopback, a browser on this machine needs no token. Anywhere else, everything but the bare page does."""

    def __init__(self, app: ASGIApp, token: str, on_loopback: bool) -> None:
        self._app, self._token, self._on_loopback = app, token, on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        if not (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            headers = [(b"content-type", b"application/json"), (b"connection", b"close")]
            await send_with_headers({"type": "http.response.start", "status": refusal[0], "headers": headers})
            await send({"type": "http.response.body", "body": json.dumps({"message": refusal[1]}).encode()})

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host, trusted, guarded = headers.get("host", ""), self._has_token(headers), path.startswith("/api/")
        try:
            local, origin = urlsplit(f"//{host}").hostname in LOOPBACK, urlsplit(headers.get("origin", f"//{host}"))
        except ValueError:
            return 400, "The Host or the Origin is malformed."
        # A name that resolves to this machine may still be someone else's, so only a token makes up for it.
        if self._on_loopback and not (local or trusted):
            return 403, "Open it as 127.0.0.1 or localhost, or send the token."
        if guarded and (origin.netloc != host or headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return 403, "Another site's page can't command the robot."
        if guarded and not trusted and (not self._on_loopback or path.startswith("/api/private/")):
            return 401, "This needs the token. `serve` prints it when it starts."
        size, limit = headers.get("content-length", "0"), UPLOADS.get(path, MAX_BYTES)
        if "transfer-encoding" in headers:
            return 411, "Give the request a Content-Length."
        if not (size.isdecimal() and len(size) < 12 and int(size) <= limit):
            return 413, f"This request may be {limit:,} bytes."
        return None

    def _has_token(self, headers: Headers) -> bool:
        try:
            cookie = SimpleCookie(headers.get("cookie", "")).get(COOKIE)
        except CookieError:
            cookie = None
        offered = (headers.get("authorization", "").removeprefix("Bearer "), cookie.value if cookie else "")
        return any(hmac.compare_digest(token.encode(), self._token.encode()) for token in offered)
