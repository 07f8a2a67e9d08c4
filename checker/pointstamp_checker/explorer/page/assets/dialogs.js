// The overlays: choosing from a list, the help, and short messages.

const TOAST_MILLISECONDS = 9000;

function openDialog(title, ...contents) {
  const close = html("button.quiet", runs("closeDialog"), "Close", html("kbd", "Esc"));
  const heading = html("div.dialog-head", html("strong", { id: "dialog-title" }, title), close);
  byId("dialog").replaceChildren(create(heading), create(html("div.dialog-body", contents)));
  byId("dialog").showModal();
}

/** Each option has a `name`, a `description`, and the `argument` that it gives the command. */
function pick(title, lead, command, options) {
  const option = ({ name, description, argument, isCurrent }, index) =>
    html(
      "button.option",
      {
        "aria-current": isCurrent && "true",
        autofocus: isCurrent || index === 0,
        ...runs(command, argument),
      },
      html("strong", name),
      html("span.faint", description),
    );
  openDialog(title, html("p", lead), options.map(option));
  byId("dialog").querySelector("[aria-current]")?.focus();
}

const GLOSSARY = [
  [
    "data",
    "message",
    "Message",
    "A batch of records on its way. (1) is epoch 1, and (1, 2) is its round 2 in a loop.",
  ],
  [
    "faint",
    "key",
    "Capability",
    "A stage's right to send at a time. An open input or a requested notification holds one.",
  ],
  [
    "faint",
    "flag",
    "Frontier",
    "The earliest times that may still arrive, as this worker believes. " +
      "It may lag the truth, and never leads it.",
  ],
  [
    "notice",
    "bell",
    "Notification",
    "Tells a vertex that a time is complete. It waits until the frontier has passed that time.",
  ],
  [
    "progress",
    "flush",
    "Progress",
    "Workers count the messages and capabilities at each pointstamp: a place and a time. " +
      "They flush their changes, and learn the others'.",
  ],
  ["data", "dot", "Blue wire", "An edge that may take records to another worker."],
];

function showHelp(shortcuts) {
  const term = ([tone, name, word, meaning]) =>
    html("div.point", html(`strong.verb.${tone}`, icon(name), word), html("span", meaning));
  const key = ({ keys, label, text }) =>
    html("div.key", html("span", html("kbd", label ?? keys[0])), text);
  openDialog(
    "How to read this page",
    html(
      "div.help",
      html("div", html("h3", "What things mean"), GLOSSARY.map(term)),
      html("div", html("h3", "Keys"), shortcuts.map(key)),
    ),
  );
}

function legend() {
  const entries = GLOSSARY.slice(0, -1).map(([tone, name, word, meaning]) =>
    html(`span.${tone}`, { title: meaning }, icon(name), word.toLowerCase()),
  );
  return [
    ...entries,
    html("span", html("span.new", "just changed")),
    html("span", "filled: can happen next"),
  ];
}

/** With no text, it takes the last message away. */
function toast(text, tone = "alarm", milliseconds = TOAST_MILLISECONDS) {
  const message = text && create(html(`div.banner.${tone}`, text));
  byId("toast").replaceChildren(...present([message]));
  if (message && milliseconds) setTimeout(() => message.remove(), milliseconds);
}

function download(blob, name) {
  const link = create(html("a", { href: URL.createObjectURL(blob), download: name }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
