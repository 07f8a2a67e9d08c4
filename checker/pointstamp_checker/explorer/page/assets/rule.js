// The rule that fired, typeset, with its values.

/** See `Formula` in formulas.py. */
function formula(tree) {
  if (typeof tree === "string") return tree;
  const [tag, { style, ...attributes }, ...children] = tree;
  return mathml(tag, attributes, children.map(formula));
}

const BREAKS_AFTER = new Set(["←", "⇒", "=", "+", "−", "∧", "⊕", "."]);

/** Browsers break no formula across lines, so it is cut into pieces after its main signs. */
function breakable(tree) {
  if (typeof tree === "string") return tree;
  const pieces = [[]];
  for (const part of tree.slice(2)) {
    const [tag, attributes, text] = part;
    const isBreak = tag === "mo" ? BREAKS_AFTER.has(text) : attributes.width === "1em";
    pieces.at(-1).push(isBreak ? [tag, { ...attributes, form: "infix" }, text] : part);
    if (isBreak) pieces.push([]);
  }
  return html(
    "span.pieces",
    pieces.map((parts) => formula(["math", {}, ...parts])),
  );
}

function rulePanel({ view, formulas, source }) {
  const { rule, printed, changes } = view;
  if (view.step === 0 && view.workers.length) return welcome(source.isLive);
  return [
    rule ? firedRule(rule, formulas[rule.name]) : html("p.faint", "No rule describes this step."),
    changes.length > 0 && [
      html("h3", "What changed"),
      html("table.values", changes.map(changeRow)),
    ],
    printed !== "" && [html("h3", "The flow printed"), html("pre", printed)],
  ];
}

function firedRule(rule, shown) {
  const line = (tree) => html("div.formula", breakable(tree));
  const guard = (tree, index) => {
    const { holds } = rule.guards[index];
    const mark = html("span.toned.mark", holds ? "✓" : "✗ fails");
    return html("div.formula", { is: { notice: holds, alarm: !holds } }, mark, breakable(tree));
  };
  const fold = (title, trees) =>
    trees.length > 0 && html("details", html("summary", title), trees.map(line));
  const value = ({ name, symbol, lines }) =>
    html(
      "div.binding",
      html("span.unbroken", symbol in shown.symbols ? formula(shown.symbols[symbol]) : name, " ="),
      valueLines(lines),
    );
  return [
    html("p.prose", html(`strong.toned.${lookOf(rule.name).tone}`, rule.name, ". "), rule.prose),
    html(
      "div.inference",
      shown.guards.map(guard),
      html("div.conclusion", line(shown.step), shown.updates.map(line)),
      fold("where", shown.definitions),
      fold("what the callback must keep to", shown.contract),
    ),
    html("div.bindings", rule.values.map(value)),
  ];
}

const valueLines = (lines) =>
  html(
    "div",
    lines.map((text) => html("pre.hanging", text)),
  );

function changeRow({ cell, removed, added }) {
  const lines = [
    removed.length > 0 && html("del", valueLines(removed)),
    added.length > 0 && html("ins", valueLines(added)),
  ];
  return html("tr", html("td.label", cell), html("td", lines));
}

function welcome(isLive) {
  const sample = (tone, name, text) => html(`span.chip.enabled.${tone}`, icon(name), text);
  const point = (chip, text) => html("div.point", html("span", chip), html("span", text));
  return [
    html("p.lead", isLive ? "You are the scheduler." : "This is a recorded run."),
    html(
      "p",
      "Each worker runs its own copy of the dataflow. ",
      isLive
        ? "A filled button is a step that can happen next: click one, and see what it changes."
        : "Press → or Play, and see what each step changes.",
    ),
    point(sample("data", "feed", "feed"), "Put the next batch of input in."),
    point(sample("data", "message", "[4] (0)"), "Deliver a message: its records, and their time."),
    point(
      sample("progress", "flush", "flush"),
      "Announce what work this worker has made and finished.",
    ),
    point(sample("progress", "learn", "learn"), "Hear another worker's announcement."),
    point(sample("notice", "bell", "notify"), "Tell a vertex that a time is complete."),
    html(
      "p",
      "No worker sees the whole, and yet a notification never comes too early. ",
      isLive && "Try to make one.",
    ),
  ];
}
