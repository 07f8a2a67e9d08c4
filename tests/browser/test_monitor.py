import re
import threading
from functools import partial

from playwright.sync_api import expect

import pointstamp as ps
from tests.browser.flows import NAME, Least
from tests.browser.looking import card, click
from tests.monitoring.stuck import Gate


def test_the_page_follows_a_job_and_names_the_input_that_holds_it_back(visit, tmp_path):
    flow = ps.Dataflow()
    flow.input("in").apply(Least, name=NAME).output("out")
    with ps.start(flow, workers=2, monitor=True, checkpoint_dir="saved", checkpoint_every=1) as job:
        page = visit(job.monitor_url)
        job.input("in").send_epoch(range(100))
        job.input("in").send_batch(range(10))
        expect(card(page, NAME, worker=1)).to_contain_text("55 so far")
        expect(page.locator("#banners")).to_contain_text("input 'in' has been idle at epoch 1")
        expect(page.locator("#tiles")).to_contain_text(re.compile(r"[\d.]+ s old"))

        card(page, NAME).get_by_role("button", name="(1)").click()
        holder = "The open 'input(in)' at time (1) on workers 0, 1."
        expect(page.locator(".blocker")).to_have_text([holder])
        expect(page.locator(".card.blocking .name")).to_have_text(["input(in)"] * 2)

        click(page, "Sum the workers")
        expect(card(page, NAME)).to_contain_text("110 so far")
        assert page.locator("img").count() == 0
    expect(page.get_by_role("alert")).to_contain_text("The job does not answer")


def test_the_page_shows_a_stuck_callback_and_the_queue_behind_it(visit, tmp_path):
    flow = ps.Dataflow()
    words = flow.input("in")
    words.apply(partial(Gate, tmp_path / "key"), name="gate").output("out")
    words.apply(Least, name="behind").output("least")
    with ps.start(flow, monitor=True) as job:
        feeder = threading.Thread(target=job.input("in").send_epoch, args=[["x" * 3_000_000]])
        try:
            page = visit(job.monitor_url)
            job.input("in").send_epoch(["stop"] * 3)
            expect(card(page, "gate")).to_contain_text("in on_batch for")
            expect(page.locator("#banners")).to_contain_text("in on_recv")
            expect(page.locator(".inbox .chip")).to_have_text(["3 queued"])

            feeder.start()
            expect(page.locator(".row:first-child .inbox")).to_have_text(re.compile(r"MB queued"))
            expect(page.locator("#tiles")).to_contain_text("MB of input, 3 records")
        finally:
            (tmp_path / "key").touch()
        feeder.join()


def test_the_page_names_its_flow(visit):
    with ps.start("wordcount", monitor=True) as job:
        page = visit(job.monitor_url)
        expect(page.get_by_role("heading", level=1)).to_have_text("wordcount")
        expect(page).to_have_title("wordcount · running · pointstamp")
