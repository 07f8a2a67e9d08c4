// The list of enabled steps, and the banners that say what has gone wrong.

/** The steps that the keys 1 to 9 take. Crashes and checkpoints have buttons of their own. */
const choicesOf = (view) => view.actions.filter((action) => !action.is_disturbance);

function choicesTitle({ view }) {
  const { length } = choicesOf(view);
  return length ? `Next: ${counted(length, "enabled step")}` : "No step is enabled";
}

function choiceList(scene) {
  const choices = choicesOf(scene.view);
  if (choices.length) return choices.map((action, index) => choice(action, index, scene));
  const ending = scene.view.status === "failed" ? "has failed" : "is over";
  const advice = scene.source.isLive ? "Go back and take another step, to branch." : "";
  return html("p.faint", `The run ${ending}. ${advice}`);
}

function choice(action, index, scene) {
  const look = lookOf(action.kind);
  const attributes = {
    is: { [action.is_forbidden ? "alarm" : look.tone]: true },
    title: sentence(action.text),
    disabled: !canTake(action, scene),
    ...runs("take", action.id),
  };
  const isNext = scene.timeline[scene.view.step]?.id === action.id;
  return html(
    "button.choice",
    attributes,
    html("kbd", { is: { blank: index >= 9 } }, index < 9 ? index + 1 : ""),
    scene.view.workers.length > 0 && html("span.who", workerName(action.worker)),
    html("span.verb", icon(look.icon), action.kind),
    html("span.clipped.spacer", choiceDetail(action, scene.view.workers[action.worker])),
    action.is_forbidden && html("span.tag", "against the rules"),
    isNext && html("span.tag", { title: "This run takes it next" }, "redo"),
  );
}

function choiceDetail(action, worker) {
  if (!worker) return action.text;
  const sender = senderOf(action);
  switch (action.kind) {
    case "feed":
      return action.stage;
    case "receive": {
      const message = worker.messages.find((m) => m.edge === action.edge && m.sender === sender);
      return message ? [html("code", message.records), ` at ${action.stage}`] : action.text;
    }
    case "notify": {
      const asked = worker.notifications.find((each) => each.id === action.id);
      return asked ? `${asked.time} at ${action.stage}` : action.text;
    }
    case "flush":
      return `${counted(worker.unsent.length, "change")} to the counts`;
    case "learn":
      return `from worker ${sender}`;
    case "recover":
      return "from the last checkpoint";
    case "pause":
      return "and send markers";
    case "snapshot":
      return "its state and its messages";
    default:
      return action.text.replace(`${workerName(action.worker)} `, "");
  }
}

function banners({ view }) {
  return [
    view.violations.map((violation) => violationBanner(violation, view.step)),
    view.differences.length > 0 && html("div.banner.alarm", differenceTable(view.differences)),
    view.notes.map((note) => html("div.banner.recovery", note)),
  ];
}

function violationBanner({ property, step, explanation }, now) {
  const heading = html("strong", `${property} is violated at step ${step}. `);
  // After its first line comes a traceback or a table, whose columns must line up.
  const [first, ...more] = explanation.split("\n");
  const details = more.length > 0 && html("pre.explanation", more.join("\n"));
  if (step === now) return html("div.banner.alarm", heading, first, details);
  return html("div.banner.alarm", heading, html("button.quiet", runs("goTo", step), "Go there"));
}

function differenceTable(differences) {
  const headings = ["They differ in", "The model", "The runtime"];
  const row = ({ subject, model, runtime }) =>
    html(
      "tr",
      html("td", subject),
      [model, runtime].map((side) => html("td", html("pre", side))),
    );
  const head = html(
    "tr",
    headings.map((heading) => html("th", heading)),
  );
  return html("table.differences", head, differences.map(row));
}
