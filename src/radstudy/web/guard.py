"""Lets in only the person who has the printed address: no other site, and no other user of the machine."""

import secrets
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"

_COOKIE = "radstudy"
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",  # the browser's cache lies outside the folder
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Trades the token for a cookie.

    A browser sends a host's cookies to all of its ports, where another user may be listening. So the app lives under
    a random path, and the cookie is valid only there.
    """

    def __init__(self, app: ASGIApp, port: int, on_entry: Callable[[], None] = lambda: None) -> None:
        self._app, self._on_entry = app, on_entry
        self._token, self._session = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._home = f"/{secrets.token_hex(12)}"
        self._hosts = {name if port == 80 else f"{name}:{port}" for name in (LOOPBACK, "localhost")}
        self.address = f"http://{LOOPBACK}:{port}/?token={self._token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(Request(scope)) or self._app
        await answer({**scope, "root_path": self._home}, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None for a request that may go on to the app."""
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return _refusal("This is not the address that radstudy printed.")
        foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if request.headers.get("origin") not in (None, f"http://{host}") or (foreign and request.method != "GET"):
            return _refusal("This request came from another site.")
        if _same(request.query_params.get("token", ""), self._token):
            self._on_entry()
            welcome = RedirectResponse(f"{self._home}/", 303)
            # Lax, because the browser arrives from a file, and a strict cookie would not follow the redirection.
            welcome.set_cookie(_COOKIE, self._session, path=f"{self._home}/", httponly=True, samesite="lax")
            return welcome
        if not _same(request.cookies.get(_COOKIE, ""), self._session):
            return _refusal("Open the whole address that `radstudy serve` printed. It changes at every start.")
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(why: str) -> Response:
    return PlainTextResponse(why, 403)
