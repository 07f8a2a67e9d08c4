// The steps of the run, in words. Where there is no model to draw, this takes the board's place.

const STEPS_EACH_WAY = 60;

function historyPanel({ view, timeline }) {
  const near = timeline.slice(Math.max(view.step - STEPS_EACH_WAY, 0), view.step + STEPS_EACH_WAY);
  if (!near.length) return html("p.faint", "The run has yet to take a step.");
  return near.map(({ step, kind, text, violates }) => {
    const look = lookOf(kind);
    const is = { [look.tone]: true, faint: step > view.step };
    return html(
      "button.choice.history",
      { is, "aria-current": step === view.step && "step", ...runs("goTo", step) },
      html("span.number", step),
      icon(look.icon),
      html(
        "span.spacer",
        text,
        " ",
        violates.map((name) => html("span.tag.alarm", name)),
      ),
    );
  });
}

function revealCurrentStep() {
  for (const row of document.querySelectorAll(".history[aria-current]")) {
    scrollWithin(row.parentElement, row, 30, 30);
  }
}
