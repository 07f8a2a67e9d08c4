"""The explorer's and the monitor's pages on a flow with event time."""

from playwright.sync_api import expect

import pointstamp as ps
from pointstamp_checker import Explorer
from pointstamp_checker.suite import timed
from tests.browser.looking import card, panel


def test_the_explorer_shows_timers_and_watermarks_in_words(explore):
    explorer = Explorer(timed.timer(), workers=1)
    explorer.finish()
    rows = explorer.timeline()
    explorer.go_to(next(row["step"] for row in rows if "Reminder is notified" in row["text"]))
    page = explore(explorer)
    expect(card(page, "Reminder")).to_contain_text("timer 1 at 3")
    expect(panel(page, "Steps")).to_contain_text("('a', 1) @ 1 for key 'a'")


def test_the_monitor_shows_the_watermark_and_the_late_records(visit):
    flow = ps.Dataflow()
    flow.events("ticks", time=int).output("kept")
    with ps.start(flow, workers=2, monitor=True) as job:
        page = visit(job.monitor_url)
        job.input("ticks").send_epoch([4321, 7])
        expect(page.locator("body")).to_contain_text("4321")
        expect(page.locator("body")).to_contain_text("1 late")
