"""Starting Chromium, and an explorer's server. The benchmark and the README's picture use these."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from pointstamp_checker.explorer.page.errands import Errands
from pointstamp_checker.explorer.page.routes import application
from pointstamp_checker.web import Server

LAPTOP = {"width": 1366, "height": 768}

_KEEP_TO_ITSELF = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_KEEP_TO_ITSELF)


@contextmanager
def served(explorer):
    errands = Errands()
    thread = threading.Thread(target=errands.run)
    thread.start()
    try:
        with Server(application(explorer, errands)) as server:
            yield server
    finally:
        errands.stop()
        thread.join()
