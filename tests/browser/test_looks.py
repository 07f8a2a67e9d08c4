import itertools

import pytest

from pointstamp_checker import Explorer
from tests.browser.flows import ladder, least

BOXES = """(selector) => [...document.querySelectorAll(selector)].map((element) => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return { left, top, right, bottom };
})"""

# Points along each wire, in the window's coordinates.
WIRE_POINTS = """() => [...document.querySelectorAll(".wire .line")].flatMap((line) =>
  Array.from({ length: 60 }, (_, n) => {
    const point = line.getPointAtLength((line.getTotalLength() * (n + 0.5)) / 60);
    const { x, y } = point.matrixTransform(line.getScreenCTM());
    return [x, y];
  }))"""

# The colour of each piece of text and of what is behind it, as a canvas mixes them.
COLOURS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  const behind = (element) => {
    if (element.parentElement) behind(element.parentElement);
    return paint(getComputedStyle(element).backgroundColor);
  };
  const hasText = ({ childNodes }) => [...childNodes].some((node) => node.data?.trim());
  return [...document.querySelectorAll("body *")]
    .filter((element) => hasText(element) && element.checkVisibility())
    .map((each) => [each.textContent, behind(each), paint(getComputedStyle(each).color)]);
}"""


def overlap(one, other):
    across = one["left"] < other["right"] and other["left"] < one["right"]
    return across and one["top"] < other["bottom"] and other["top"] < one["bottom"]


def luminance(colour):
    """As the Web Content Accessibility Guidelines define it."""
    shares = (each / 255 for each in colour)
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(("rungs", "workers"), [(1, 1), (2, 2), (9, 4)])
def test_a_laptop_shows_every_worker_and_no_wire_runs_through_a_card(explore, rungs, workers):
    explorer = Explorer(ladder(rungs), workers=workers)
    explorer.play(40, seed=1)
    page = explore(explorer)
    cards = page.evaluate(BOXES, ".card")
    assert len(cards) == workers * len(explorer.plan.stages)
    assert not any(overlap(*pair) for pair in itertools.combinations(cards, 2))
    (board,) = page.evaluate(BOXES, "#board")
    assert all(board["left"] <= each["left"] and each["right"] <= board["right"] for each in cards)
    assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1366, 768]

    points = page.evaluate(WIRE_POINTS)
    assert len(points) == 60 * workers * len(explorer.plan.edges)
    for each in cards:
        left, top, right, bottom = each.values()
        assert not any(left < x < right and top + 1 < y < bottom - 1 for x, y in points)


def test_no_sign_of_a_rule_is_drawn_over_another(explore):
    explorer = Explorer(least())
    explorer.play()
    signs = explore(explorer).evaluate(BOXES, ".inference > div :is(mi, mo)")
    narrowed = [{**each, "left": each["left"] + 1} for each in signs]
    assert signs and not any(overlap(*pair) for pair in itertools.combinations(narrowed, 2))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(explore, scheme):
    explorer = Explorer(least(), mutant="notify-early")
    explorer.play(30, seed=1)
    page = explore(explorer)
    page.emulate_media(color_scheme=scheme)
    found = page.evaluate(COLOURS)
    assert (luminance(found[0][1]) < 0.5) == (scheme == "dark")
    for text, *colours in found:
        darker, lighter = sorted(map(luminance, colours))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, text
