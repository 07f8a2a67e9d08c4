// The job's rates over the last two minutes that this page has seen.

const CHART_SECONDS = 120;

class RateChart {
  constructor(element) {
    this.element = element;
    this.points = [];
  }

  add(sample) {
    const at = sample.taken_at;
    if (at === this.points.at(-1)?.at) return;
    const rates = [totalOf(sample, "inputs", "rate_out"), totalOf(sample, "outputs", "rate_in")];
    this.points = [...this.points.filter((point) => at - point.at <= CHART_SECONDS), { at, rates }];
  }

  show() {
    const { points, element } = this;
    const [left, right, top, bottom] = [60, element.clientWidth - 14, 8, 76];
    const now = points.at(-1).at;
    const span = Math.max(now - points[0].at, 10);
    const most = Math.max(1, ...points.flatMap((point) => point.rates));
    const x = (at) => right - ((now - at) / span) * (right - left);
    const y = (rate) => bottom - (rate / most) * (bottom - top);
    const line = (tone, side) =>
      svg(`polyline.${tone}`, {
        points: points.map(({ at, rates }) => [x(at), y(rates[side])]).join(" "),
      });
    const level = (rate) => [
      svg("path", { d: `M${left},${y(rate)} H${right}` }),
      svg("text.end", { x: left - 6, y: y(rate) + 4 }, perSecond(rate)),
    ];
    render(
      element,
      [0, most].map(level),
      svg("text", { x: left, y: bottom + 14 }, `${duration(span)} ago`),
      svg("text.end", { x: right, y: bottom + 14 }, "now"),
      line("data", 0),
      line("notice", 1),
    );
  }
}
