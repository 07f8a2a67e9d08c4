// One worker's column of the board.

const MOST_STATE_LINES = 4;
const MOST_TIMES = 2;

class WorkerColumn {
  constructor(worker, scene) {
    const { view, asked, edges } = scene;
    const byStage = (items) => grouped(items, (item) => item.stage);
    this.worker = worker;
    this.scene = scene;
    this.number = worker.worker;
    this.actions = view.actions.filter((action) => action.worker === this.number);
    this.messages = byStage(worker.messages);
    this.frontiers = byStage(worker.frontiers);
    this.capabilities = byStage(worker.capabilities);
    this.notifications = byStage(worker.notifications);
    this.vertices = byStage(worker.vertices);
    this.blockers = asked?.worker === this.number ? asked.blockers : [];
    this.blockingEdges = new Set(this.blockers.flatMap((each) => each.path.map((hop) => hop.edge)));
    this.deliveries = [...channels(worker.messages)]
      .filter(([{ sender }]) => sender !== this.number)
      .map(([{ sender, edge }]) => ({ sender, edge: edges.get(edge) }));
  }

  action(kind, fits = () => true) {
    return this.actions.find((action) => action.kind === kind && fits(action));
  }

  look(edge) {
    return { blocking: this.blockingEdges.has(edge.name) };
  }

  /** The tone of a stage in the overview: what can be done there, or else whether it waits. */
  mark({ name }) {
    const action = this.actions.find((each) => each.stage === name);
    return action ? lookOf(action.kind).tone : this.notifications.has(name) && "waiting";
  }

  head() {
    const { status } = this.worker;
    const tone = { down: "alarm", paused: "recovery", done: "notice" }[status];
    const crash = this.scene.source.isLive && this.action("crash");
    const recovery = this.actions.filter((action) => lookOf(action.kind).tone === "recovery");
    return html(
      "div.head",
      html("strong", `Worker ${this.number}`),
      html("span.toned.spacer", { is: { [tone]: tone } }, status === "running" ? "" : status),
      recovery.map((action) => {
        const look = { tone: "recovery", title: "" };
        return actionChip(action, this.scene, look, icon(lookOf(action.kind).icon), action.kind);
      }),
      crash &&
        html(
          "button.quiet.alarm",
          { "aria-label": `Crash worker ${this.number}`, ...runs("take", crash.id) },
          icon("crash"),
          "crash",
        ),
      html("div.chips.news", this.flushChip(), this.learnChips()),
    );
  }

  flushChip() {
    const { unsent, announcements, status } = this.worker;
    if (!unsent.length) {
      return (
        !announcements.length && status !== "down" && html("span.faint", "no progress to share")
      );
    }
    const title = `Changes to the counts that it has yet to announce:\n${changesText(unsent)}`;
    const look = { tone: "progress", title, isNew: unsent.some((change) => change.is_new) };
    return actionChip(this.action("flush"), this.scene, look, icon("flush"), "flush");
  }

  learnChips() {
    const queues = grouped(this.worker.announcements, (each) => each.sender);
    return [...queues].map(([sender, queue]) => {
      const action = this.action("learn", (each) => senderOf(each) === sender);
      const title = `The next to learn from worker ${sender}:\n${changesText(queue[0].changes)}`;
      const look = { tone: "progress", title, isNew: queue.some((each) => each.is_new) };
      const label =
        this.scene.view.workers.length > 2 ? `w${sender}` : `learn from worker ${sender}`;
      return actionChip(action, this.scene, look, icon("learn"), label, behind(queue.length - 1));
    });
  }

  inbox(stage) {
    return [...channels(this.messages.get(stage.name) ?? [])].map((queue) => {
      const [{ edge, sender, records, time }] = queue;
      const action = this.action("receive", (a) => a.edge === edge && senderOf(a) === sender);
      const lines = queue.map((message) => `${message.records} at ${message.time}`);
      const title = [`On its way from worker ${sender}:`, ...lines].join("\n");
      const isNew = queue.some((message) => message.is_new);
      const look = { tone: "data", title, isNew, blocks: areBlocking(queue, this.scene.asked) };
      const contents = [html("code.clipped", records), time, behind(queue.length - 1)];
      return actionChip(action, this.scene, look, icon("message"), contents);
    });
  }

  card(stage) {
    const { last, differences } = this.scene.view;
    const isHere = (thing) => thing?.stage === stage.name && thing.worker === this.number;
    const is = {
      acted: isHere(last),
      differs: differences.some(isHere),
      down: this.worker.status === "down",
      blocking: this.blockers.some((blocker) => blocker.stage === stage.name),
    };
    const frontiers = is.down ? [] : (this.frontiers.get(stage.name) ?? []);
    const held = this.capabilities.get(stage.name);
    const capabilities = held && capabilityChip(held, this.scene.asked);
    const isInput = stage.role === "input";
    const chips = present([
      this.feedChip(stage),
      this.notificationChips(stage),
      !isInput && capabilities,
    ]);
    const vertex = this.vertices.get(stage.name)?.[0];
    return stageCard(
      stage,
      is,
      isInput ? capabilities : frontiers.map(believedFrontier),
      vertex && vertexState(vertex),
      stage.role === "output" && outputSoFar(stage, this.scene.view),
      chips.length > 0 && html("div.chips", chips),
    );
  }

  feedChip(stage) {
    const ending = ` to ${stage.name}, then `;
    const unfed = stage.role === "input" ? this.worker.unfed.filter((t) => t.includes(ending)) : [];
    const action = this.action("feed", (each) => each.stage === stage.name);
    if (!unfed.length && !action) return null;
    const look = { tone: "data", title: ["Yet to be fed:", ...unfed].join("\n") };
    const batch = html("code.clipped", unfed[0]?.slice(0, unfed[0].lastIndexOf(ending)));
    return actionChip(
      action,
      this.scene,
      look,
      icon("feed"),
      "feed",
      batch,
      behind(unfed.length - 1),
    );
  }

  /** One for each that is enabled, and one for all that wait. */
  notificationChips(stage) {
    const notifications = this.notifications.get(stage.name) ?? [];
    const waiting = notifications.filter((each) => !each.is_enabled);
    const enabled = notifications.filter((each) => each.is_enabled);
    const chips = enabled.map(({ id, time, is_new }) => {
      const look = { tone: "notice", title: `It has asked to be told of ${time}.`, isNew: is_new };
      const action = this.action("notify", (each) => each.id === id);
      return actionChip(action, this.scene, look, icon("bell"), `notify ${time}`);
    });
    return [chips, waiting.length > 0 && waitingChip(waiting, this.scene.asked)];
  }
}

function waitingChip(waiting, asked) {
  const shown = waiting.find((each) => each.id === asked?.id) ?? waiting[0];
  const times = waiting.map((each) => each.time).join(" ");
  const attributes = {
    is: { new: waiting.some((each) => each.is_new), pointed: shown.id === asked?.id },
    title: `It waits to be notified at ${times}. Click to see what blocks that.`,
    ...runs("whyNot", shown.id),
  };
  const text = `${shown.time} why not?`;
  return html("button.chip.waiting", attributes, icon("bell"), text, behind(waiting.length - 1));
}

/** The messages of each channel, oldest first. */
const channels = (messages) => grouped(messages, (each) => `${each.sender} ${each.edge}`).values();

/** Whether one of these counts at a pointstamp that blocks the notification. */
const areBlocking = (things, asked) =>
  things.some(({ text }) => asked?.blockers.some((blocker) => blocker.text === text));

const behind = (count) => count > 0 && html("span.behind", `+${count}`);

/** The earliest times, and how many more there are. */
function capabilityChip(capabilities, asked) {
  const times = [...new Set(capabilities.map((each) => each.time))];
  const title = `Capabilities: the times at which it may still send.\n${changesText(capabilities)}`;
  const is = {
    new: capabilities.some((each) => each.is_new),
    blocks: areBlocking(capabilities, asked),
  };
  const shown = times.slice(0, MOST_TIMES).join(" ");
  return html("span.chip", { title, is }, icon("key"), shown, behind(times.length - MOST_TIMES));
}

function believedFrontier({ port, times, true_times, is_new }) {
  const [believed, truth] = [times, true_times].map((each) => each.join(" ") || "done");
  const isStale = believed !== truth;
  const title =
    `The frontier of input ${port}: the earliest times that may still arrive.\n` +
    `This worker believes: ${believed}\nIn truth: ${truth}`;
  const more = isStale && html("span.faint.truth.clipped", `truly ${truth}`);
  return frontierChip(times, title, { new: is_new, waiting: isStale }, more);
}

function vertexState({ state, is_new }) {
  if (!state.length) return null;
  const lines = state.slice(0, MOST_STATE_LINES).map((line) => html("div.clipped", line));
  const more = state.length - lines.length;
  const attributes = { is: { new: is_new }, title: state.join("\n") };
  return html(
    "div.state.mono",
    attributes,
    lines,
    more > 0 && html("div.faint", `and ${more} more`),
  );
}

/** All the workers write to one output, so each of its cards shows the whole of it. */
function outputSoFar({ binding }, { outputs }) {
  const parts = outputs.filter((each) => each.output === binding);
  const line = ({ epoch, records, status, is_new }) => {
    const is = { new: is_new, faint: status !== "published" };
    const text = `(${epoch}) ${records}${is.faint ? ` ${status}` : ""}`;
    return html("div.clipped", { is, title: `From all workers: ${text}` }, text);
  };
  return parts.length > 0 && html("div.state.mono", parts.slice(-MOST_STATE_LINES).map(line));
}

/** New messages fly from the card that sent them. */
function animateSending(board, { view, edges }) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const { worker, messages } of view.workers) {
    for (const [stage, waiting] of grouped(messages, (each) => each.stage)) {
      [...channels(waiting)].forEach(([{ is_new, sender, edge }], index) => {
        if (!is_new) return;
        const chip = board.inbox(worker, stage).children[index];
        const from = board.card(sender, edges.get(edge).source).getBoundingClientRect();
        const to = chip.getBoundingClientRect();
        const right = from.left + from.width / 2 - to.left - to.width / 2;
        const start = { translate: `${right}px ${from.bottom - to.bottom}px`, opacity: 0.4 };
        chip.animate([start, { translate: "0 0" }], { duration: 220, easing: "ease-out" });
      });
    }
  }
}
