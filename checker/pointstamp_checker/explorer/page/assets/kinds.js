// How each kind of step looks, and the words for workers and counts.

const SUPERVISOR = -1;

const KINDS = new Map([
  ["feed", { tone: "data", icon: "feed" }],
  ["receive", { tone: "data", icon: "message" }],
  ["notify", { tone: "notice", icon: "bell" }],
  ["flush", { tone: "progress", icon: "flush" }],
  ["learn", { tone: "progress", icon: "learn" }],
  ["checkpoint", { tone: "recovery", icon: "dot" }],
  ["pause", { tone: "recovery", icon: "pause" }],
  ["snapshot", { tone: "recovery", icon: "disk" }],
  ["commit", { tone: "recovery", icon: "disk" }],
  ["publish", { tone: "recovery", icon: "play" }],
  ["recover", { tone: "recovery", icon: "recover" }],
  ["crash", { tone: "alarm", icon: "crash" }],
]);

const lookOf = (kind) => KINDS.get(kind) ?? { tone: "data", icon: "dot" };
const workerName = (worker) => (worker === SUPERVISOR ? "supervisor" : `worker ${worker}`);
const signed = (count) => (count < 0 ? `−${-count}` : `+${count}`);
const numeral = (count) => String(count).replace("-", "−");
const changesText = (changes) => changes.map((c) => `${signed(c.count)} of ${c.text}`).join("\n");

/** The id of a receive or a learn ends with the worker that sent what it takes. */
const senderOf = (action) => Number(action.id.split(" ").at(-1));

/** A replay can only go where its run went. */
function canTake(action, { source, view, timeline }) {
  return source.isLive || timeline[view.step]?.id === action.id;
}

/** A chip that takes an action. Without an action, it only shows something. */
function actionChip(action, scene, { tone, title, isNew, blocks }, ...contents) {
  const isEnabled = Boolean(action) && canTake(action, scene);
  const is = {
    [action?.is_forbidden ? "alarm" : tone]: true,
    enabled: isEnabled,
    new: isNew,
    blocks,
  };
  if (!isEnabled) return html("span.chip", { is, title }, contents);
  const attributes = {
    is,
    title: `${sentence(action.text)}\n${title}`,
    ...runs("take", action.id),
  };
  return html("button.chip", attributes, contents);
}
