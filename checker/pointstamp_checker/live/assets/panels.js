// The monitor's figures, what the job waits for, and what holds each frontier back.

const MOST_HOLDERS = 8;

function tiles(sample) {
  const tile = (label, figure, detail) =>
    html("div.tile", html("h2", label), html("strong", figure), html("span.faint", detail));
  const total = (side, field) => totalOf(sample, side, field);
  const queued = (field) => sum(Object.values(sample.edges).map((edge) => edge[field]));
  return [
    tile(
      "In",
      perSecond(total("inputs", "rate_out")),
      `${amount(total("inputs", "records_out"))} records`,
    ),
    tile(
      "Out",
      perSecond(total("outputs", "rate_in")),
      `${amount(total("outputs", "records_in"))} records`,
    ),
    tile("Queued", amount(queued("queued_records")), `records, in ${size(queued("queued_bytes"))}`),
    tile("Checkpoint", ...checkpointFigures(sample.checkpoints)),
  ];
}

function checkpointFigures(checkpoints) {
  if (!checkpoints) return ["off", "see --checkpoint-dir"];
  const { last, pending, committed } = checkpoints;
  const kept = `${committed} committed${last?.bytes ? `, the last ${size(last.bytes)}` : ""}`;
  const detail = pending ? `${pending.phase} for ${duration(pending.seconds)}` : kept;
  return [last ? `${duration(last.age_seconds)} old` : "none yet", detail];
}

function waitBanners({ waits }) {
  return waits.map(({ kind, text, stack }) =>
    html(
      `div.banner.${kind === "input" ? "waiting" : "alarm"}`,
      html("strong", "Waiting: "),
      text,
      stack.length > 0 && html("pre.faint", stack.slice(-3).join("\n")),
    ),
  );
}

function frontierPanel({ sample, asked }) {
  const entry = (frontier) => {
    const { stage, port, times, holders } = frontier;
    const isOpen = frontier === asked;
    const heading = html(
      "button.choice.waiting",
      { "aria-expanded": String(isOpen), ...runs("ask", [stage, port]) },
      html("span.clipped.spacer", stage, port > 0 && `, input ${port}`),
      frontierChip(times, "", { waiting: isOpen }),
    );
    return html("div", heading, isOpen && holderList(holders));
  };
  const unknown = html("p.faint", "That is known once every worker has been heard from.");
  return [
    html("h3", "What holds each frontier back"),
    sample.frontiers.length ? sample.frontiers.map(entry) : unknown,
  ];
}

function holderList(holders) {
  const more = holders.length - MOST_HOLDERS;
  return html(
    "div.reasons",
    holders.slice(0, MOST_HOLDERS).map(({ text }) => html("div.blocker.waiting", sentence(text))),
    more > 0 && html("p.faint", `And ${more} more.`),
    !holders.length && html("p.faint", "Nothing: no more can arrive."),
  );
}
