"""What every request must pass: a known host, no write from another site, the token, and a limit on its size."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import quote, unquote

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cbr.web.replies import problem

MAX_UPLOAD_BYTES = 500 * 1024**2
MAX_JSON_BYTES = 5 * 1024**2
_COOKIE = "cbr_token"
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Rules:
    """Who may ask the server. `hosts` are the names, beside loopback's, under which the server may be asked."""

    token: str | None = None
    hosts: tuple[str, ...] = ()


def is_loopback(host: str) -> bool:
    """Say whether a host is this machine's loopback."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """Middleware that refuses the requests which the rules do not allow."""

    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app, self._rules = app, rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit, received = MAX_UPLOAD_BYTES if scope["method"] == "PUT" else MAX_JSON_BYTES, 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        await (self._stopped(Request(scope), limit) or self._app)(scope, counted, marked)

    def _stopped(self, request: Request, limit: int) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # The address that was dialled is no foreign name, whichever of this machine's it is.
        if not (is_loopback(name) or name in self._rules.hosts or name == (request.scope.get("server") or [None])[0]):
            return problem(400, "This server does not answer to that host name. Allow one with --allow-host.")
        is_foreign = headers.get("origin", f"://{host}").lower().partition("://")[2] != host
        is_foreign |= headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign and request.method not in ("GET", "HEAD"):
            return problem(403, "Another site's page may not use this server.")
        if self._rules.token and (unadmitted := self._admit(request, self._rules.token)):
            return unadmitted
        return problem(413, _too_large(limit)) if int(headers.get("content-length", 0)) > limit else None

    @staticmethod
    def _admit(request: Request, token: str) -> Response | None:
        """A browser brings the token once in the address, and then as a cookie."""

        def is_right(given: str) -> bool:
            return secrets.compare_digest(quote(given), quote(token))

        if request.scope["path"] == "/" and is_right(request.query_params.get("token", "")):
            onward = RedirectResponse("/", 303)
            onward.set_cookie(_COOKIE, quote(token), httponly=True, samesite="lax")
            return onward
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if is_right(bearer) or is_right(unquote(request.cookies.get(_COOKIE, ""))):
            return None
        return problem(401, "This server needs its token: open /?token=TOKEN, or send 'Authorization: Bearer TOKEN'.")


def _too_large(limit: int) -> str:
    return f"This is larger than the limit of {limit // 1024**2} MB. Split it into smaller files."
