// The side panels, apart from the rule's.

const waitingNotifications = (view) =>
  view.workers.flatMap((worker) => worker.notifications).filter((each) => !each.is_enabled);

const withoutModel = () =>
  html("p.faint", "That is not known, since no model of a flow follows this run.");

function whyNotPanel({ view, asked, source }) {
  if (!view.workers.length) return withoutModel();
  const waiting = waitingNotifications(view);
  if (!waiting.length) {
    return html(
      "p.faint",
      "No notification is waiting. When a vertex has asked for one that cannot be delivered yet, " +
        "this shows the pointstamps that block it, and their paths.",
    );
  }
  return waiting.map(({ id, worker, stage, time, blockers, more_blockers }) => {
    const isOpen = id === asked.id;
    const heading = html(
      "button.choice.waiting",
      { "aria-expanded": String(isOpen), ...runs("whyNot", id) },
      html("span.verb", icon("bell"), time),
      html("span.clipped.spacer", `${stage} on worker ${worker}`),
      html("span.faint", counted(blockers.length + more_blockers, "blocker")),
    );
    return html("div", heading, isOpen && reasonsOf(asked, source.isLive));
  });
}

function reasonsOf({ id, worker, time, reasons, blockers, more_blockers }, isLive) {
  const lead = `Worker ${worker} counts work that could still result in a record at ${time} there:`;
  const more = counted(more_blockers, "more blocker");
  const showMore = html("button", runs("whyNot", id), `Show ${more}`);
  return html(
    "div.reasons",
    reasons.map((reason) => html("p", sentence(reason))),
    blockers.length > 0 && html("p.faint", lead),
    blockers.map(blockerCard),
    more_blockers > 0 && (isLive ? showMore : html("p.faint", `This file leaves out ${more}.`)),
  );
}

function blockerCard({ text, count, true_count, is_real, explanation, path }) {
  const stops = path.filter((hop, index) => index === 0 || hop.edge !== null);
  const stop = (hop) => html("li", html("span.clipped", hop.stage), html("span.faint", hop.time));
  return html(
    "div.blocker",
    { is: { waiting: is_real, progress: !is_real } },
    html("strong", text),
    html("div.toned", sentence(explanation)),
    html("div.faint", `Its count is ${numeral(count)} here, and ${numeral(true_count)} in truth.`),
    stops.length > 1 && html("ol.path", { "aria-label": "Its path" }, stops.map(stop)),
  );
}

/** A row for each pointstamp: its true count, and its count in each worker's view. */
function countRows({ view, outline }) {
  const order = new Map(outline.stages.map((stage, index) => [stage.name, index]));
  const beliefs = view.workers.flatMap(({ worker, counts }) =>
    counts.map((c) => ({ ...c, worker })),
  );
  return [...grouped(beliefs, (belief) => belief.text).values()]
    .map((held) => ({ ...held[0], held }))
    .sort((one, other) => order.get(one.stage) - order.get(other.stage));
}

function countsPanel(scene) {
  const { workers } = scene.view;
  if (!workers.length) return withoutModel();
  const cell = ({ held, true_count }, { worker }) => {
    const { count = 0, is_new } = held.find((belief) => belief.worker === worker) ?? {};
    const is = { new: is_new, stale: count !== true_count, faint: count === 0 };
    return html("td.number", { is }, numeral(count));
  };
  const row = (point) =>
    html(
      "tr",
      html("td", point.text),
      html("td.number.true", point.true_count),
      workers.map((worker) => cell(point, worker)),
    );
  const headings = ["true", ...workers.map(({ worker }) => `w${worker}`)];
  const head = html(
    "tr",
    html("th", "Pointstamp"),
    headings.map((text) => html("th.number", text)),
  );
  return [
    html(
      "p.faint",
      "How many messages and capabilities there are at each pointstamp, and how many each worker " +
        "has heard of. ",
      html("span.stale", "Marked"),
      " counts are out of date.",
    ),
    html("table.counts", head, countRows(scene).map(row)),
    workers.map(newsOf),
  ];
}

function newsOf({ worker, unsent, announcements, more_announcements }) {
  const announcement = ({ sender, changes, is_new }) =>
    html(
      "div.announcement",
      { is: { new: is_new } },
      `From worker ${sender}`,
      html("pre", changesText(changes)),
    );
  return [
    unsent.length > 0 && [
      html("h3", `Worker ${worker} has yet to flush`),
      html("pre", changesText(unsent)),
    ],
    announcements.length > 0 && html("h3", `Worker ${worker} has yet to learn`),
    announcements.map(announcement),
    more_announcements > 0 && html("p.faint", `And ${more_announcements} more.`),
  ];
}

function statePanel({ view }) {
  if (!view.workers.length) return withoutModel();
  const sections = view.workers.flatMap(({ worker, vertices, messages, capabilities, unfed }) => {
    const lines = [
      ...vertices.flatMap(({ stage, state, is_new }) =>
        state.map((t) => [`${stage}.${t}`, is_new]),
      ),
      ...messages.map((m) => [`from worker ${m.sender}: ${m.records} for ${m.text}`, m.is_new]),
      ...capabilities.map(({ text, is_new }) => [`may send ${text}`, is_new]),
      ...unfed.map((text) => [`to feed: ${text}`, false]),
    ];
    const shown = lines.map(([text, isNew]) => html("pre.hanging", { is: { new: isNew } }, text));
    return [
      html("h3", `Worker ${worker}`),
      shown.length ? shown : html("p.faint", "It holds nothing."),
    ];
  });
  return [sections, view.checkpoint.is_on && checkpointSection(view.checkpoint)];
}

function checkpointSection({ commits, crashes, durable, owes_output }) {
  const summary = `Commits: ${commits}. Crashes: ${crashes}.`;
  return [
    html("h3", "The last checkpoint"),
    html("p", summary, owes_output && " Some of its output may be unpublished."),
    durable.map((image, worker) => [
      html("p.faint", `Worker ${worker}`),
      html("pre", image.join("\n")),
    ]),
  ];
}

function outputPanel({ view, about }) {
  if (!view.workers.length) return withoutModel();
  const table = (headings, rows) =>
    html(
      "table",
      html(
        "tr",
        headings.map((heading) => html("th.unbroken", heading)),
      ),
      rows,
    );
  const row = (name, epoch, records, status, isNew) =>
    html(
      "tr",
      { is: { new: isNew } },
      html("td.label", name),
      html("td", epoch),
      html("td", html("code", records), status && html("span.faint", ` ${status}`)),
    );
  const outputs = view.outputs.map(({ output, epoch, records, status, is_new }) =>
    row(output, epoch, records, view.checkpoint.is_on && status, is_new),
  );
  const inputs = Object.entries(about.inputs).flatMap(([name, epochs]) =>
    epochs.map((records, epoch) => row(name, epoch, records)),
  );
  return [
    html("h3", "What has come out"),
    outputs.length
      ? table(["Output", "Epoch", "Records"], outputs)
      : html("p.faint", "Nothing yet."),
    html("h3", "What the run is fed"),
    table(["Input", "Epoch", "Records"], inputs),
  ];
}
