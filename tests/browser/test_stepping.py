import pytest
from playwright.sync_api import expect

from pointstamp_checker import Explorer, replay
from tests.browser.flows import least
from tests.browser.looking import card, choose, click, downloaded, is_at, panel


@pytest.fixture
def explorer():
    return Explorer(least())


@pytest.fixture
def page(explore, explorer):
    return explore(explorer)


def deliver_the_five(page):
    card(page, "input(in)").get_by_role("button", name="feed").click()
    page.locator("#board").get_by_role("button", name="[5] (0)").click()
    is_at(page, 2)


def test_a_click_on_the_board_takes_a_step_which_can_be_undone_and_redone(page):
    deliver_the_five(page)
    expect(card(page, "least").locator(".state.new")).to_have_text("least = {(0): 5}")
    expect(card(page, "least", worker=1).locator(".new")).to_have_count(0)
    expect(page.locator("#spacetime .cause.data")).to_have_count(1)

    rule = panel(page, "Rule")
    expect(rule.locator("math").filter(has_text="∉")).to_be_visible()
    expect(rule).to_contain_text("least asks for (0)")

    click(page, "Undo")
    is_at(page, 1, 2)
    expect(card(page, "least")).not_to_contain_text("5")
    click(page, "Redo")
    expect(card(page, "least")).to_contain_text("5")


def test_a_notification_says_what_blocks_it_until_nothing_does(page):
    deliver_the_five(page)
    click(page, "(0) why not?")
    reasons = page.get_by_role("tabpanel")
    expect(reasons).to_contain_text("(0) at input(in).out0")
    expect(reasons).to_contain_text("A capability held by worker 1")
    expect(page.locator(".wire.blocking")).to_have_count(1)

    # Worker 0 has closed its input. Nobody has heard so, not even its own view.
    row = panel(page, "Counts").get_by_role("row").filter(has_text="(0) at input(in).out0")
    expect(row.get_by_role("cell")).to_have_text(["(0) at input(in).out0", "1", "2", "2"])

    for words in ("feed", "receive", "flush", "flush", "from worker 1"):
        choose(page, words)
    expect(panel(page, "Why not?")).to_contain_text("No notification is waiting")
    click(page, "notify (0)")
    choose(page, "receive")
    expect(card(page, "output(out)")).to_contain_text("(0) [3]")


def test_another_step_after_an_undo_begins_a_branch_and_loses_nothing(page):
    deliver_the_five(page)
    page.get_by_role("slider").fill("0")
    is_at(page, 0, 2)
    card(page, "input(in)", worker=1).get_by_role("button", name="feed").click()
    is_at(page, 1)
    expect(page.locator(".delivery")).to_have_count(1)
    click(page, "Branch 2 of 2")
    click(page, "The first run")
    is_at(page, 2)
    expect(card(page, "least")).to_contain_text("5")
    page.locator("#spacetime .step").first.click()
    is_at(page, 1, 2)


def test_a_crash_loses_the_state_and_the_recovered_run_has_the_right_output(page):
    deliver_the_five(page)
    click(page, "Crash worker 1")
    expect(page.locator(".head")).to_contain_text(["down", "down"])
    expect(card(page, "least")).not_to_contain_text("5")
    click(page, "Recover all")
    is_at(page, 5)
    click(page, "Finish")
    expect(page.locator("#choices")).to_contain_text("The run is over")
    expect(panel(page, "Output")).to_contain_text("[3] published")
    expect(page.locator("#banners")).to_be_empty()


def test_z3_finds_a_way_to_a_goal(page):
    click(page, "Find a goal")
    click(page, "negative-count")
    expect(page.locator("#caption")).to_contain_text("negative-count")
    expect(panel(page, "Counts").get_by_role("cell", name="\N{MINUS SIGN}1").first).to_be_visible()


def test_a_mutant_offers_a_step_against_the_rules_and_the_saved_run_replays(page, tmp_path):
    deliver_the_five(page)
    click(page, "Mutant")
    click(page, "notify-early")
    differences = page.locator(".differences").get_by_role("cell")
    expect(differences).to_have_text(["worker 0 notifies least at (0)", "not enabled", "enabled"])
    choose(page, "against the rules")
    expect(panel(page, "Rule")).to_contain_text("✗ fails")
    choose(page, "feed")
    choose(page, "[3]")
    expect(page.locator("#banners")).to_contain_text("notification-safety is violated at step 5")
    assert not replay(downloaded(page, "Save", tmp_path / "run.json"), flow=least())

    click(page, "Mutant: notify-early")
    click(page, "The runtime as it is")
    expect(page.locator("#banners")).to_contain_text("Step 3 is no longer enabled")


def test_the_keyboard_is_enough(page):
    for key in ("1", "1", "r", "ArrowLeft", "Home", "ArrowRight"):
        page.keyboard.press(key)
    is_at(page, 1, 3)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Undo a step")
    for key in ("Escape", "c", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#caption")).to_contain_text("worker 1 crashes")
    page.locator("#choices button").first.press("Enter")
    is_at(page, 3)
    expect(page.locator("#choices button").first).to_be_focused()


def test_play_goes_on_until_it_is_stopped(page, explorer):
    click(page, "Play")
    expect(page.locator("#spacetime .step").nth(1)).to_be_visible()
    click(page, "Stop")
    page.wait_for_timeout(300)
    steps = explorer.steps
    page.wait_for_timeout(700)
    is_at(page, steps)
    assert explorer.view()["status"] == "running"


def test_a_tab_that_is_behind_is_refused_and_then_catches_up(page, explorer, visit):
    behind = visit(page.url)
    behind.route("**/version", lambda route: route.fulfill(body="0"))
    choose(page, "worker 0")
    behind.locator("#choices button").last.click()
    expect(behind.get_by_role("status")).to_contain_text("Another tab has moved this run on")
    is_at(behind, 1)
    assert [row["id"] for row in explorer.timeline()] == ["feed 0 input(in)"]
    choose(behind, "receive")
    is_at(page, 2)
