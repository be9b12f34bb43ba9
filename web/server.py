"""The application, and a server for it on loopback."""

import logging
import socket
from contextlib import suppress
from http import HTTPStatus
from importlib import import_module
from threading import Thread

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from ..common.base import InputError, StorageError
from ..storage.database import Target
from . import listings, partitions, questions, sql, studies
from .guard import Guard
from .rendering import problem
from .site import Site, Unavailable, site

LOOPBACK, USUAL_PORT = "127.0.0.1", 8642
LAST_SECONDS = 10  # that a page under way gets to finish, once the server is told to stop


def make_app(target: Target, read_only: bool = False) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000
    app.extensions["site"] = Site(target, read_only)
    app.extensions["guard"] = guard = Guard(read_only)
    app.before_request(guard.admit)
    app.after_request(guard.protect)
    app.before_request(_take_turn)
    app.teardown_request(_end_turn)
    for module in (listings, studies, partitions, questions, sql):
        app.register_blueprint(module.pages)
    app.register_error_handler(Exception, _explain)
    return app


def listen(target: Target, port: int | None, read_only: bool) -> tuple[BaseWSGIServer, str]:
    """A server that is yet to be started, and the address that lets a browser in."""
    if port is not None and not 0 <= port <= 65_535:
        raise InputError(f"--port is from 0 to 65535, not {port}.")
    app = make_app(target, read_only)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log would hold the token
    with _bound(port) as own:
        server = make_server(LOOPBACK, 0, app, threaded=True, fd=own.fileno())
    # While the user reads the first page, so that the first run's page is quick too.
    Thread(target=import_module, args=["..segments.describing", __package__], daemon=True).start()
    return server, f"http://{LOOPBACK}:{server.port}/?token={app.extensions['guard'].token}"


def serve(server: BaseWSGIServer) -> None:
    """Until it is interrupted. A page that is being made may finish, as compiled code must."""
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
    server.app.extensions["site"].turn.acquire(timeout=LAST_SECONDS)  # type: ignore[attr-defined]


def _bound(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None


def _take_turn() -> None:
    """One page at a time, since neither matplotlib nor a run's caches can be shared."""
    g.has_turn = request.endpoint != "static" and site().turn.acquire()


def _end_turn(error: BaseException | None) -> None:
    if g.pop("has_turn", False):
        site().turn.release()


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.code or 500, error.name, error.description or "")
    if isinstance(error, Unavailable):
        return problem(error.status, error.headline, str(error))
    if isinstance(error, StorageError):
        site().reset()
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, Unavailable.because(error), str(error))
    if isinstance(error, InputError):
        return problem(
            HTTPStatus.BAD_REQUEST,
            "That cannot be shown" if request.method == "GET" else "Nothing was changed",
            str(error),
        )
    logging.getLogger("whichk").error("A page failed.", exc_info=error)
    return problem(
        500, "Something went wrong", "The terminal that runs `whichk ui` has the details."
    )
