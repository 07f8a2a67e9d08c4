"""The page on flows with ordinary bugs, loops and awkward text."""

from pathlib import Path

from playwright.sync_api import expect

import pointstamp as ps
from pointstamp_checker import Explorer, check
from tests.browser.flows import least
from tests.browser.looking import card, click, is_at, panel
from tests.browser.test_looks import BOXES, WIRE_POINTS
from tests.checker.explorer.test_users_flows import endless, mixed


def halving():
    def body(numbers):
        halves = numbers.map(lambda n: n // 2, name="halve").exchange(lambda n: n)
        again = halves.filter(lambda n: n > 1, name="again")
        return again, halves.filter(lambda n: n <= 1, name="done")

    flow = ps.Dataflow()
    flow.input("n", sample=[[8, 5]]).iterate(body).count().output("out")
    return flow


def test_a_replay_of_different_outputs_holds_both_runs(visit):
    (found,) = check(mixed, seed=1, schedules=60).violations
    page = visit(Path(found.page).resolve().as_uri())
    outputs = []
    for run in ("This run", "The other run"):
        expect(page.get_by_role("button", name=run)).to_be_visible()
        expect(page.locator("#banners")).to_contain_text("They first differ here")
        expect(card(page, "SumOfAllEpochs")).to_be_visible()
        page.keyboard.press("End")
        outputs.append(panel(page, "Output").inner_text())
        click(page, run)
    assert outputs[0] != outputs[1]


def test_finish_comes_back_from_an_endless_loop(explore):
    page = explore(Explorer(endless))
    page.keyboard.press("f")
    expect(page.locator("#banners")).to_contain_text("Finish stopped here")


def test_a_number_typed_ahead_takes_a_step_of_the_list_that_is_to_come(explore):
    explorer, patient = Explorer(least()), Explorer(least())
    page = explore(explorer)
    page.evaluate("""() => {
      for (const key of "1111") document.body.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true }));
    }""")
    is_at(page, 4)
    for _ in range(4):
        patient.take(patient.actions()[0]["id"])
    assert explorer.timeline() == patient.timeline()


def test_a_formula_stays_in_its_box(explore):
    explorer = Explorer(least())
    explorer.play()
    page = explore(explorer)
    excess = page.evaluate("""() => [...document.querySelectorAll(".inference > div math > *")].map(
      (part) => part.getBoundingClientRect().right - part.parentNode.getBoundingClientRect().right
    )""")
    assert excess and max(excess) < 1


def test_a_traceback_is_monospaced_and_its_control_characters_are_written_out(explore):
    def fail(record):
        raise ValueError("bad \x1b[31m")

    flow = ps.Dataflow()
    flow.input("n", sample=[[1]]).map(fail).output("out")
    explorer = Explorer(flow)
    explorer.finish()
    traceback = explore(explorer).locator("#banners pre").filter(has_text="bad \\x1b[31m")
    assert "monospace" in traceback.evaluate("(element) => getComputedStyle(element).fontFamily")


def test_the_overview_shows_just_when_the_board_overflows(explore):
    page = explore(Explorer(halving()))
    expect(page.locator(".overview")).to_be_visible()
    page.set_viewport_size({"width": 1366, "height": 1600})
    expect(page.locator(".overview")).to_be_hidden()


def test_feedback_does_not_pass_under_the_way_out_of_its_loop(explore):
    page = explore(Explorer(halving(), workers=1))
    (done,) = page.evaluate(BOXES, ".card[aria-label=done]")
    under = [x for x, y in page.evaluate(WIRE_POINTS) if 0 < y - done["bottom"] < 12]
    assert under and max(under) < (done["left"] + done["right"]) / 2 + 5
