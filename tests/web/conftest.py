"""A real server with a plain client, and a real browser."""

import os
import shutil
from dataclasses import dataclass
from http.client import HTTPConnection
from threading import Thread
from urllib.parse import urlencode, urlsplit

import pytest

from support import customers
from whichk.web.server import listen


@dataclass
class Reply:
    status: int
    text: str
    headers: dict


class Server:
    def __init__(self, db=None, read_only=False):
        self.server, self.address = listen(db, 0, read_only)
        self.guard, self.port = self.server.app.extensions["guard"], urlsplit(self.address).port
        self.origin = f"http://127.0.0.1:{self.port}"
        Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def request(self, path, form=None, **headers):
        """With the cookie, unless a header replaces it. A form makes it a POST."""
        usual = {"Cookie": f"whichk_{self.port}={self.guard.token}"}
        usual["Content-Type"] = "application/x-www-form-urlencoded"
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = None if form is None else urlencode(form, True)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if form is None else "POST", path, body, usual | headers)
        found = connection.getresponse()
        reply = Reply(found.status, found.read().decode(), dict(found.getheaders()))
        connection.close()
        return reply


@pytest.fixture
def serve():
    started = []

    def serve(*arguments, **options):
        started.append(Server(*arguments, **options))
        return started[-1]

    yield serve
    for each in started:
        each.server.shutdown()


@pytest.fixture
def shop(cli):
    """Makes a run on four segments of customers."""

    def run(*settings):
        customers().to_csv("shop.csv", index=False)
        usual = "dataset.label=segment", "preprocess=standardize", "criteria=[silhouette,jump]"
        cli("run", "shop.csv", *usual, "k.max=6", *settings)

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        assert not os.environ.get("CI"), "Chromium must be installed for continuous integration"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, serve):
    """Opens a new server's address. No page may raise an error or ask another host."""
    context, faults = browser.new_context(), []

    def visit():
        server, page = serve(), context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((server.origin, "data:")) or faults.append(r))
        page.goto(server.address)
        page.origin = server.origin
        return page

    yield visit
    context.close()
    assert not faults
