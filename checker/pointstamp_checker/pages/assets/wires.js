// Drawing what joins the cards. `places` measures a stage's `card`, and the `cell` around it.

const BEND = 8;
const LOOP_TOP = 16;
const LOOP_HEADING = 15;

function drawLoop({ first, last, depth, below }, routes, places) {
  const [top, bottom] = [places.cell(first), places.cell(last)];
  const inset = 5 + depth * LOOP_INSET;
  const [x, y] = [top.left + inset, top.top + LOOP_TOP + below * LOOP_HEADING];
  const size = { width: top.width - 2 * inset, height: bottom.bottom + 19 - depth * 4 - y };
  return svg(
    "g.loop",
    svg("rect", { x, y, ...size, rx: 12 }),
    svg(
      "text",
      { x: top.left + routes.margin("left") + 4, y: y + 12 },
      depth ? "inner loop" : "loop",
    ),
  );
}

function drawWire(edge, look, routes, places) {
  const [source, target] = [places.card(edge.source), places.card(edge.target)];
  const start = [source.left + source.width * edge.leaves_at, source.bottom];
  const end = [target.left + target.width * edge.enters_at, target.top - 6];
  const cell = places.cell(edge.source);
  const rail = routes.rails.get(edge.name);
  const parts = [svg("title", `${edge.name}: ${edge.description}`)];
  if (rail) {
    const out = routes.margin(rail.side) - (rail.track + 1) * routes.gap(rail.side);
    const x = rail.side === "left" ? cell.left + out : cell.right - out;
    const [below, above] = [cell.bottom + 8, end[1] - 9];
    const corners = [
      [start[0], below],
      [x, below],
      [x, above],
      [end[0], above],
    ];
    parts.push(svg("path.line", { d: roundedPath([start, ...corners, end]) }));
    const labelEnd = rail.side === "left" ? end[0] - 50 : cell.right - routes.margin("right");
    if (edge.goes_back) parts.push(svg("text", { x: labelEnd, y: above - 4 }, "next round"));
  } else {
    const middle = (cell.bottom + end[1]) / 2;
    const d = `M${start} V${cell.bottom} C${start[0]},${middle} ${end[0]},${middle} ${end}`;
    parts.push(svg("path.line", { d }));
  }
  parts.push(svg("path.tip", { d: `M${end} m-4,-1 h8 l-4,7 z` }));
  return svg("g.wire", { is: { exchange: !edge.is_local, ...look } }, parts);
}

/** A message's way from one worker to another. */
function drawDelivery(edge, from, to) {
  const [source, target] = [from.card(edge.source), to.card(edge.target)];
  const start = [source.left + source.width * edge.leaves_at, source.bottom];
  const end = [target.left + target.width / 2, target.top - 20];
  const d = `M${start} C${start[0]},${start[1] + 24} ${(start[0] + end[0]) / 2},${end[1]} ${end}`;
  return svg("path.delivery", { d });
}

function roundedPath(points) {
  const towards = ([x, y], [toX, toY]) => {
    const share = Math.min(BEND / (Math.hypot(toX - x, toY - y) || 1), 0.5);
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const bends = points.slice(1, -1).map((corner, before) => {
    return `L${towards(corner, points[before])} Q${corner} ${towards(corner, points[before + 2])}`;
  });
  return `M${points[0]} ${bends.join(" ")} L${points.at(-1)}`;
}
