// The space-time diagram: a line for each process, and time running to the right.
//
// Only the steps that fit in the window are drawn, so a long run costs no more than a short one.

const LANE_LABEL_WIDTH = 84;
const STEP_WIDTH = { least: 24, most: 44 };
const DOT_RADIUS = 9;
const CAUSE_TONES = { message: "data", announcement: "progress", marker: "recovery" };

class SpaceTime {
  constructor(element) {
    this.element = element;
    this.first = 0;
  }

  show({ view, timeline, about, branches }) {
    const hasSupervisor = !about.workers || timeline.some((row) => row.worker === SUPERVISOR);
    const lanes = [...range(about.workers), ...(hasSupervisor ? [SUPERVISOR] : [])];
    const laneHeight = Math.round(Math.max(21, Math.min((innerHeight * 0.125) / lanes.length, 42)));
    const height = lanes.length * laneHeight + 26;
    const width = this.element.clientWidth;
    const room = width - LANE_LABEL_WIDTH - 24;
    const stride = Math.max(
      STEP_WIDTH.least,
      Math.min(room / (timeline.length + 1), STEP_WIDTH.most),
    );
    const fitting = Math.max(Math.floor(room / stride), 1);
    this.keepInSight(view.step, fitting, timeline.length);

    const x = (step) => LANE_LABEL_WIDTH + 12 + (step - this.first) * stride;
    const y = (worker) => 8 + (lanes.indexOf(worker) + 0.5) * laneHeight;
    const place = (row) => [x(row.step), y(row.worker)];
    const rows = timeline.slice(Math.max(this.first - 1, 0), this.first + fitting);
    const forks = new Set(branches.slice(1).map((branch) => branch.leaves_after));
    const is = (row) => ({ future: row.step > view.step });

    const arrows = (row) =>
      row.causes.map(({ step, kind }) => {
        const look = { ...is(row), latest: row.step === view.step, distant: step < this.first };
        return drawCause(place(timeline[step - 1]), place(row), kind, look);
      });
    const column = (row) =>
      svg(
        "g.step",
        { is: is(row), ...runs("goTo", row.step) },
        svg("title", `${row.step}. ${row.text}`),
        svg("rect", { x: x(row.step) - stride / 2, width: stride, height, rx: 6 }),
        drawDot(row, place(row)),
        (row.step === view.step || (row.step % 5 === 0 && Math.abs(row.step - view.step) > 1)) &&
          svg("text", { x: x(row.step), y: height - 6 }, row.step),
      );
    const fork = (step) =>
      svg(
        "path.fork",
        { d: `M${x(step + 0.5)},2 V${height - 2}` },
        svg("title", "A branch leaves here"),
      );

    this.element.setAttribute("height", height);
    render(
      this.element,
      svg("rect.now", { x: x(view.step) - 12, y: 1, width: 24, height: height - 2, rx: 6 }),
      svg(
        "g",
        lanes.map((lane) => svg("path.lane", { d: `M0,${y(lane)} H${width}` })),
      ),
      svg("g", rows.map(arrows), [...forks].map(fork)),
      svg("g", rows.map(column)),
      svg("rect.margin", { width: LANE_LABEL_WIDTH - 2, height }),
      svg(
        "g",
        lanes.map((lane) => svg("text.label", { x: 12, y: y(lane) + 4 }, workerName(lane))),
      ),
    );
  }

  /** The window moves only when the current step comes near one of its ends. */
  keepInSight(step, fitting, steps) {
    const spare = Math.floor(fitting / 5);
    const near = Math.max(Math.min(this.first, step - spare), step + spare - fitting);
    this.first = Math.max(Math.min(near, steps - fitting), 0);
  }
}

function drawDot({ kind, violates }, [x, y]) {
  const look = lookOf(kind);
  return svg(
    "g.dot",
    { is: { [look.tone]: true, violates: violates.length }, transform: `translate(${x} ${y})` },
    svg("circle", { r: DOT_RADIUS }),
    svg("path.glyph", { d: ICONS[look.icon], transform: "scale(0.72) translate(-8 -8)" }),
  );
}

/** An arrow between two steps of one process bows over its line. */
function drawCause(start, end, kind, is) {
  const bow = start[1] === end[1] ? Math.min(22 + (end[0] - start[0]) / 14, 36) : 0;
  const control = [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2 - bow];
  const angle = Math.atan2(control[1] - end[1], control[0] - end[0]);
  const back = (length, turn = 0) => [
    end[0] + length * Math.cos(angle + turn),
    end[1] + length * Math.sin(angle + turn),
  ];
  const tip = back(DOT_RADIUS + 1);
  return svg(
    "g.cause",
    { is: { [CAUSE_TONES[kind]]: true, ...is } },
    svg("path", { d: `M${start} Q${control} ${tip}` }),
    svg("polygon", {
      points: [tip, back(DOT_RADIUS + 8, 0.18), back(DOT_RADIUS + 8, -0.18)].join(" "),
    }),
  );
}
