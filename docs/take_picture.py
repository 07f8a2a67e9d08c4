"""Takes the README's picture of the explorer again.

Run it as ``PYTHONPATH=. python docs/take_picture.py``, with Playwright and chromium.
"""

from pathlib import Path

from pointstamp_checker import Explorer
from tests.browser.driving import chromium, served

PICTURE = Path(__file__).with_name("explorer.png")


def main() -> None:
    explorer = Explorer("components")
    explorer.play(16, seed=23)
    with served(explorer) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(server.url)
        page.get_by_role("tab", name="Why not?").click()
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
