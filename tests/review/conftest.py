import json
import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from review.tickets import tickets, write_sheet


class Served:
    """A `scantly review` process, and requests to it as the page makes them."""

    def __init__(self, sheet, *options):
        command = [sys.executable, "-m", "scantly", "review", sheet, "--encoder", "none"]
        self.process = subprocess.Popen(
            [*command, "--jobs", "1", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.sheet, self.url = sheet, self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.address = urlsplit(self.url)

    def request(self, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.address.port)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    def call(self, name, status=200, **arguments):
        body = json.dumps(arguments) if arguments else None
        found, text, _ = self.request(f"{self.address.path}api/{name}", body)
        assert found == status, text
        return json.loads(text)

    def answer(self, state, *accept, status=200):
        where = {"revision": state["revision"], "row": state["card"]["row"]}
        return self.call("answer", status, **where, accept=accept, reject=[])

    def do(self, name, status=200, **arguments):
        return self.call(name, status, revision=self.call("state")["revision"], **arguments)

    def kill(self):
        """What it wrote to standard error."""
        self.process.kill()
        return self.process.communicate()[1]


@pytest.fixture(scope="module")
def serve():
    servers = []

    def start(sheet, *options):
        servers.append(Served(sheet, *options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            assert "Traceback" not in server.kill()


@pytest.fixture
def sheet(tmp_path):
    """300 tickets with one class each, of which the first 30 are labelled."""
    return write_sheet(tmp_path / "tickets.csv", *tickets(300), n_labelled=30)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        options = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture
def tab(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))

    def open_tab(server):
        page = context.new_page()
        page.goto(server.url)
        expect(page.locator("#card")).to_be_visible()
        return page

    yield open_tab
    context.close()
    assert errors == []
