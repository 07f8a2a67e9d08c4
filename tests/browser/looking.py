"""Finding things on a page, as a reader would."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def card(page, stage, worker=0):
    return page.get_by_role("group", name=stage, exact=True).nth(worker)


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def is_at(page, step, steps=None):
    expect(page.locator("#position")).to_have_text(f"step {step} of {steps or step}")


def choose(page, words):
    """Takes the first listed step that has these words."""
    position = page.locator("#position")
    before = position.text_content()
    page.locator("#choices button").filter(has_text=words).first.click()
    expect(position).not_to_have_text(before)


def panel(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel")


def downloaded(page, button, path):
    with page.expect_download() as download:
        click(page, button)
    download.value.save_as(path)
    return path
