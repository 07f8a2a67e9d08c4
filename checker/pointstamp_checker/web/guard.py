"""What keeps other users of the machine, and other pages in the browser, out of an application."""

import hmac
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request, Response

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

# Any port will do, since a tunnel may have changed it. It is the name that a hostile page chooses.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)


class Guard:
    """Stands before the whole application, so that no route, file or error page is left out."""

    def __init__(self, application: WSGIApplication, token: str) -> None:
        self._application = application
        self._token = token.encode()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start_guarded(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            given = {name.lower() for name, _ in headers}
            added = [header for header in _HEADERS.items() if header[0].lower() not in given]
            return start_response(status, headers + added, *error)

        refusal = self._refusal(Request(environ, populate_request=False, shallow=True))
        return (refusal or self._application)(environ, start_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            return _text(403, "This server answers only to 127.0.0.1 and localhost.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            return _text(403, "This server answers only its own pages.")
        if not self._has_token(request):
            response = _text(401, "The token is missing or wrong. Use the URL that was printed.")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        return None

    def _has_token(self, request: Request) -> bool:
        # Never a cookie: the browser would send that to every other port of this machine too.
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        given = bearer.strip() if scheme.lower() == "bearer" else request.args.get("token", "")
        return hmac.compare_digest(given.encode(), self._token)


def _text(status: int, message: str) -> Response:
    return Response(message + "\n", status, mimetype="text/plain")
