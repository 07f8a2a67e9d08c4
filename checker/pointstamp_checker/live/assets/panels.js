// The monitor's figures, what the job waits for, and what holds each frontier back.

const MOST_HOLDERS = 8;

function tiles(sample) {
  const tile = (label, figure, detail) =>
    html("div.tile", html("h2", label), html("strong", figure), html("span.faint", detail));
  const total = (side, field) => totalOf(sample, side, field);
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
    tile("Queued", ...queuedFigures(sample)),
    tile("Checkpoint", ...checkpointFigures(sample.checkpoints)),
  ];
}

/** In bytes, since the records that have yet to reach a worker are not counted. */
function queuedFigures({ edges, workers }) {
  const total = (parts, field) => sum(Object.values(parts).map((part) => part[field]));
  const input = total(workers, "input_backlog_bytes");
  const unsent = total(workers, "peer_backlog_bytes") + total(workers, "output_backlog_bytes");
  const records = total(edges, "queued_records");
  const details = [
    input > 0 && `${size(input)} of input`,
    unsent > 0 && `${size(unsent)} unsent`,
    (records > 0 || input + unsent === 0) && `${amount(records)} records`,
  ];
  return [size(input + unsent + total(edges, "queued_bytes")), details.filter(Boolean).join(", ")];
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
      `div.banner.${["input", "loop"].includes(kind) ? "waiting" : "alarm"}`,
      html("strong", "Waiting: "),
      text,
      stack.length > 0 && html("pre.faint", stack.slice(-3).join("\n")),
    ),
  );
}

function eventTimePanel({ event_time: inputs }) {
  const lines = Object.entries(inputs).map(([name, { text }]) => html("p", `${name}: ${text}`));
  return lines.length ? [html("h3", "Event time"), ...lines] : [];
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
