"""Who may see the pages, and what may change the database."""

import secrets
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode, urlsplit

from flask import Response, abort, g, redirect, request
from werkzeug import Response as AnyResponse

# Any other name is one that a stranger's page has pointed here (DNS rebinding).
OWN_HOSTS = ("127.0.0.1", "localhost", "::1")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open the address that `whichk ui` printed. It is new each time that it starts."
_secret = partial(secrets.token_urlsafe, 32)


@dataclass(frozen=True)
class Guard:
    read_only: bool
    token: str = field(default_factory=_secret)
    form_token: str = field(default_factory=_secret)  # against cross-site request forgery

    def admit(self) -> AnyResponse | None:
        if urlsplit(f"//{request.host}").hostname not in OWN_HOSTS:
            abort(403, "whichk answers only to the names 127.0.0.1 and localhost.")
        if request.method == "GET" and "token" in request.args:
            return self._exchange_token()
        if not _are_equal(request.cookies.get(_cookie_name()), self.token):
            abort(403, _NO_TOKEN)
        # A cookie goes to every port, so another local server's page would have it sent too.
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_foreign or request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "Another site's page asked for this. Paste the address yourself to see it.")
        if request.method not in ("GET", "HEAD"):
            if self.read_only:
                abort(403, "This server was started with --read-only.")
            if not _are_equal(request.form.get("form_token"), self.form_token):
                abort(403, "This form is out of date. Go back, reload the page, and try again.")
        g.form_token = self.form_token
        return None

    def protect(self, response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    def _exchange_token(self) -> AnyResponse:
        """For a cookie, so that it stays out of bookmarks."""
        if not _are_equal(request.args["token"], self.token):
            abort(403, _NO_TOKEN)
        rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
        response = redirect(f"{request.base_url}?{rest}".rstrip("?"), 303)
        response.set_cookie(_cookie_name(), self.token, httponly=True, samesite="Strict")
        return response


def _cookie_name() -> str:
    return f"whichk_{urlsplit(request.host_url).port}"


def _are_equal(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
