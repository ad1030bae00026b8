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
class AccessRules:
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

    def __init__(self, app: ASGIApp, rules: AccessRules) -> None:
        self._app = app
        self._rules = rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit = MAX_UPLOAD_BYTES if scope["method"] == "PUT" else MAX_JSON_BYTES
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(Request(scope), limit)
        responder = refusal or self._app
        await responder(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request, limit: int) -> Response | None:
        """Return the response that a request gets in place of the application's, if any."""
        if not self._is_for_known_host(request):
            return problem(400, "This server does not answer to that host name. Allow one with --allow-host.")
        if _is_from_another_site(request) and request.method not in ("GET", "HEAD"):
            return problem(403, "Another site's page may not use this server.")
        if self._rules.token:
            response = self._admit(request, self._rules.token)
            if response:
                return response
        if int(request.headers.get("content-length", 0)) > limit:
            return problem(413, _too_large(limit))
        return None

    def _is_for_known_host(self, request: Request) -> bool:
        host = request.headers.get("host", "").lower()
        is_ipv6 = host.startswith("[")
        name = host[1:].partition("]")[0] if is_ipv6 else host.partition(":")[0]
        # The address that was dialled is no foreign name, whichever of this machine's it is.
        dialled_address, _ = request.scope.get("server") or (None, None)
        return is_loopback(name) or name in self._rules.hosts or name == dialled_address

    @staticmethod
    def _admit(request: Request, token: str) -> Response | None:
        """Return None for a request with the token. A browser brings it once in the address, and then as a cookie."""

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


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return True
    if "origin" not in headers:
        return False
    _, _, origin_host = headers["origin"].lower().partition("://")
    return origin_host != headers.get("host", "").lower()


def _too_large(limit: int) -> str:
    return f"This is larger than the limit of {limit // 1024**2} MB. Split it into smaller files."
