import os
from contextlib import ExitStack

import pytest

if not os.environ.get("POINTSTAMP_TEST_BROWSER"):
    # They need Playwright and Chromium. Run them with `tox -e browser`.
    collect_ignore_glob = ["*"]


@pytest.fixture(scope="session")
def browser():
    from tests.browser.driving import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a URL in a new tab. The test fails if a script does, or if a page looks elsewhere."""
    from tests.browser.driving import LAPTOP

    context = browser.new_context(viewport=LAPTOP)
    context.set_default_timeout(20_000)
    problems, allowed = [], ["blob:", "data:"]

    def open_tab(url):
        allowed.append(url.partition("?")[0])
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: "Security" in line.text and problems.append(line.text))
        page.on("request", lambda r: r.url.startswith(tuple(allowed)) or problems.append(r.url))
        page.goto(url)
        return page

    yield open_tab
    context.close()
    assert problems == []


@pytest.fixture
def explore(visit):
    """Serves an explorer, and opens its page."""
    from tests.browser.driving import served

    with ExitStack() as servers:
        yield lambda explorer: visit(servers.enter_context(served(explorer)).url)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
