// A column of the monitor's board: one worker, or the sum of them all.

const LONG_CALLBACK_SECONDS = 1;

class JobColumn {
  /** `part` is a worker's sample, or the whole `sample`. */
  constructor(part, { sample, asked, outline }) {
    this.sample = sample;
    this.asked = asked;
    this.stages = new Map(Object.entries(part.stages));
    this.edges = new Map(Object.entries(part.edges));
    this.worker = part === sample ? null : part;
    this.workers = this.worker ? [part] : sample.workers;
    this.incoming = grouped(outline.edges, (edge) => edge.target);
    const isHere = ({ workers }) =>
      !this.worker || !workers.length || workers.includes(part.worker);
    this.holders = asked?.holders.filter(isHere) ?? [];
    this.blockingEdges = new Set(
      this.holders.flatMap((holder) => wayBetween(holder, asked, outline)),
    );
  }

  head() {
    const { worker } = this;
    if (!worker)
      return html("div.head", html("strong", `All ${counted(this.workers.length, "worker")}`));
    const flag = (tone, text, title) => html(`span.chip.${tone}`, { title }, text);
    const backlog = worker.peer_backlog_bytes + worker.output_backlog_bytes;
    return html(
      "div.head",
      html("strong.spacer", `Worker ${worker.worker}`),
      worker.silent_seconds > 1 &&
        flag("alarm", `silent for ${duration(worker.silent_seconds)}`, "This is its last answer."),
      worker.is_congested &&
        flag("waiting", "over budget", "This holds back the sources on every worker."),
      worker.is_held_back && flag("waiting", "held back", "It refuses input, as back-pressure."),
      html(
        "div.doing.faint.clipped",
        worker.callback ? `in ${worker.callback.text}` : "between steps",
        backlog > 0 && `; ${size(backlog)} unsent`,
      ),
    );
  }

  mark({ name }) {
    if (this.holders.some((holder) => holder.stage === name)) return "waiting";
    return this.stages.get(name)?.rate_in > 0 && "data";
  }

  look(edge) {
    return {
      flowing: this.edges.get(edge.name)?.rate > 0,
      blocking: this.blockingEdges.has(edge.name),
    };
  }

  inbox(stage) {
    if (stage.role === "input") return [this.backlogChip(stage)];
    return (this.incoming.get(stage.name) ?? []).map(({ name }) => {
      const { queued_messages, queued_records, queued_bytes } = this.edges.get(name) ?? {};
      if (!queued_messages) return null;
      const title = `${name}: ${counted(queued_messages, "message")}, ${size(queued_bytes)}`;
      return html("span.chip.data", { title }, icon("message"), `${amount(queued_records)} queued`);
    });
  }

  /** A worker's inputs share one backlog, so each that is open shows all of it. */
  backlogChip(stage) {
    const bytes = sum(this.workers.map((worker) => worker.input_backlog_bytes));
    const open = Object.values(this.sample.inputs).filter(({ epoch }) => epoch !== null);
    if (!bytes || !open.some((input) => input.stage === stage.name)) return null;
    const text = `${size(bytes)} queued${open.length > 1 ? ", for all inputs" : ""}`;
    const title = "Input that has been read, and that the worker has yet to take.";
    return html("span.chip.data", { title }, icon("message"), text);
  }

  card(stage) {
    const counts = this.stages.get(stage.name);
    if (!counts) return stageCard(stage, { down: true }, null);
    const is = { blocking: this.holders.some((holder) => holder.stage === stage.name) };
    const frontiers = counts.frontiers.map((times, port) =>
      this.frontierButton(stage, port, times),
    );
    const held = counts.earliest_capabilities.map((time) =>
      html("span.chip", { title: `It may still send at ${time}.` }, icon("key"), time),
    );
    const chips = present([
      stage.role !== "input" && held,
      pendingChip(counts),
      this.stuckChips(stage),
    ]);
    const contents = [ratesOf(stage, counts), chips.length > 0 && html("div.chips", chips)];
    return stageCard(stage, is, stage.role === "input" ? held : frontiers, contents);
  }

  frontierButton(stage, port, times) {
    const isAsked = this.asked?.stage === stage.name && this.asked.port === port;
    const title = "The earliest times that may still arrive. Click to see what holds them back.";
    const chip = frontierChip(times, title, { waiting: isAsked });
    return html("button.bare", runs("ask", [stage.name, port]), chip);
  }

  stuckChips(stage) {
    return this.workers
      .map(({ callback }) => callback)
      .filter(
        (callback) => callback?.stage === stage.name && callback.seconds >= LONG_CALLBACK_SECONDS,
      )
      .map(({ name, seconds }) => html("span.chip.alarm", `in ${name} for ${duration(seconds)}`));
  }
}

function ratesOf({ role }, { rate_in, rate_out, records_in, records_out, busy_seconds }) {
  const side = (word, rate, records) =>
    html(
      "div.rate",
      html("span.faint", word),
      html("strong", perSecond(rate)),
      html("span.faint.clipped", `${amount(records)} so far`),
    );
  return html(
    "div",
    { title: `Its steps have taken ${duration(busy_seconds)}.` },
    role !== "input" && side("in", rate_in, records_in),
    role !== "output" && side("out", rate_out, records_out),
  );
}

function pendingChip({ notifications, earliest_notifications }) {
  const title = `${counted(notifications, "notification")} pending`;
  const more = notifications - earliest_notifications.length;
  const text = `${earliest_notifications.join(" ")}${more > 0 ? ` and ${amount(more)} more` : ""}`;
  return notifications > 0 && html("span.chip.notice", { title }, icon("bell"), text);
}

/** The edges of a shortest way from what holds a frontier back to that frontier's stage. */
function wayBetween(holder, frontier, { edges }) {
  if (holder.stage === frontier.stage && holder.port === frontier.port) return [];
  const ways = new Map([[holder.stage, []]]);
  for (const [stage, way] of ways) {
    for (const { name, target, enters_port } of edges.filter((edge) => edge.source === stage)) {
      if (target === frontier.stage && enters_port === frontier.port) return [...way, name];
      if (!ways.has(target)) ways.set(target, [...way, name]);
    }
  }
  return [];
}
