import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@contextmanager
def _serving(folder, *arguments):
    log = folder / "server.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "exsitu_widgets", *map(str, arguments), "--no-browser"]
        own_settings = os.environ | {"JUPYTER_CONFIG_DIR": str(folder / "settings")}
        server = subprocess.Popen(command, cwd=folder, env=own_settings, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 60
        while not (address := re.search(r"http://\S+token=\w+", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address[0]
    finally:
        server.terminate()
        server.wait(30)


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Runs an `exsitu` server command, and gives the address that it prints."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(_serving(tmp_path_factory.mktemp("server"), *arguments))


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test if the page asks for anything that is not on loopback."""
    page, outside = browser.new_page(viewport={"width": 1440, "height": 900}), []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", "localhost", None), refuse)
    yield page
    page.close()
    assert outside == []
