"""Counterexamples, exported replays and notebooks."""

import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from pointstamp_checker import Explorer, check
from pointstamp_checker.explorer.page.export import replay_html
from tests.browser.flows import ATTACK, NAME, hostile, least
from tests.browser.looking import card, click, downloaded, is_at, panel


def opened(visit, html):
    Path("page.html").write_text(html, encoding="utf-8")
    return visit(Path("page.html").resolve().as_uri())


def violation():
    (found,) = check("even-min", mutant="notify-early", strategy="random", seed=1).violations
    return found


def test_the_command_opens_a_counterexample_and_the_page_notices_when_it_ends(visit):
    found = violation()
    command = [sys.executable, "-m", "pointstamp", "explore", found.file, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = visit(server.stdout.readline().strip())
            expect(page.locator("#banners")).to_contain_text(f"{found.property} is violated")
            expect(page.locator(".differences")).to_contain_text("not enabled")
            expect(page.get_by_role("button", name="Mutant: notify-early")).to_be_visible()
            click(page, "Undo")
            expect(page.locator("#banners")).to_be_empty()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")


def test_the_page_that_a_failed_check_writes_opens_at_the_violation(visit):
    found = violation()
    page = visit(Path(found.page).resolve().as_uri())
    expect(page.locator("#banners")).to_contain_text(f"{found.property} is violated")
    expect(page.get_by_role("tabpanel")).to_have_text(found.explanation)


def test_an_export_shows_at_each_step_what_the_server_shows(explore, visit, tmp_path):
    explorer = Explorer(least())
    steps = explorer.finish()
    live = explore(explorer)
    exported = visit(downloaded(live, "Export", tmp_path / "run.html").as_uri())
    for step in range(steps - 1, 0, -1):
        for page in (live, exported):
            page.keyboard.press("ArrowLeft")
            is_at(page, step, steps)
        for part in ("#board .rows", "#panel", "#caption"):
            assert exported.locator(part).text_content() == live.locator(part).text_content()
    exported.locator("#choices button:enabled").click()
    is_at(exported, 2, steps)


def test_a_replay_that_is_cut_short_says_so(visit):
    explorer = Explorer(least())
    explorer.play(3)
    explorer.undo()
    page = opened(visit, replay_html(explorer, most_values=1))
    is_at(page, 2)
    expect(page.locator("#banners .banner")).to_contain_text(["earlier steps", "later steps"])


def test_records_and_names_stay_text(explore, visit, tmp_path):
    explorer = Explorer(hostile())
    for words in ("feed 0", "feed 1", "receive 0"):
        explorer.take(next(a["id"] for a in explorer.actions() if a["id"].startswith(words)))
    live = explore(explorer)
    for page in (live, visit(downloaded(live, "Export", tmp_path / "run.html").as_uri())):
        expect(card(page, NAME)).to_contain_text(ATTACK)
        expect(page.locator("#spacetime title").first).to_contain_text(ATTACK)
        for name in ("Rule", "Why not?", "Counts", "State", "Output"):
            expect(panel(page, name)).to_contain_text("<img src=x")
            assert page.locator("img").count() == 0
        assert page.title() == "the flow · pointstamp"


def test_a_notebook_shows_a_flow_and_an_explorer(visit):
    flow = hostile()
    explorer = Explorer(flow)
    explorer.play(2)
    cells = flow._repr_mimebundle_()["text/html"], explorer._repr_html_()
    top = '<meta charset="utf-8"><title>notebook</title><div style="height: 600px"></div>'
    page = opened(visit, top + "".join(cells))
    expect(page.locator("svg [data-stage] title")).to_have_text(["input(in)", NAME, "output(out)"])
    frame = page.frame_locator("iframe")
    is_at(frame, 2)
    assert page.evaluate("scrollY") == 0
    click(frame, "Back")
    is_at(frame, 1, 2)
    assert (page.title(), page.locator("img").count()) == ("notebook", 0)
