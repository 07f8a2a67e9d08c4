"""From a click in the explorer's page until Chromium has painted the answer.

The flow and its history are those of `exploring.py`. The peer is the explorer's own answer with no
page. Run it as ``PYTHONPATH=. python benchmarks/page.py``, with Playwright, psutil and chromium.
"""

import statistics
import time
from random import Random

import psutil
from exploring import HISTORY, WORKERS, answer, build

from pointstamp_checker import Explorer
from tests.browser.driving import LAPTOP, chromium, served

SAMPLES = 40

# A task that is queued during a frame runs once that frame has been painted.
CLICK_TO_PAINT = """([selector, share]) => new Promise((resolve) => {
  const buttons = document.querySelectorAll(selector);
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(document.getElementById("position"), { childList: true });
  buttons[Math.floor(share * buttons.length)].click();
})"""

CLICKS = {"step": "#choices .choice", "undo": "[data-command=undo]"}


def processor_seconds() -> float:
    """Of this process, which is the server, and of all the browser's. Other work adds little."""
    browser = [each for each in psutil.Process().children(True) if "chrom" in each.name()]
    return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in browser)


def main() -> None:
    explorer, random = Explorer(build(), workers=WORKERS), Random(1)
    assert explorer.play(HISTORY, seed=1) == HISTORY
    peer = statistics.median(answer(explorer, explorer.play) for _ in range(SAMPLES))
    print(f"a step with no page: {peer:.0f} ms")
    print(f"{'ms':<8}{'least':>8}{'median':>8}{'95%':>8}{'processor':>11}{'median/no page':>16}")
    with served(explorer) as server, chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(server.url)
        for name, selector in CLICKS.items():
            times, start = [], processor_seconds()
            for _ in range(SAMPLES):
                page.wait_for_timeout(300)  # As a person would, let the last step settle.
                times.append(page.evaluate(CLICK_TO_PAINT, [selector, random.random()]))
            median, high = statistics.median(times), sorted(times)[SAMPLES * 95 // 100]
            used = 1000 * (processor_seconds() - start) / SAMPLES
            figures = f"{min(times):>8.0f}{median:>8.0f}{high:>8.0f}{used:>11.0f}"
            print(f"{name:<8}{figures}{median / peer:>16.1f}")


if __name__ == "__main__":
    main()
