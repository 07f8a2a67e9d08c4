// Commands, themes and words, which every page needs.

const byId = (id) => document.getElementById(id);

/** The attributes of an element that runs one of the page's commands when it is clicked. */
function runs(command, argument = null) {
  return { "data-command": command, "data-argument": JSON.stringify(argument) };
}

function listenForCommands(commands) {
  document.addEventListener("click", ({ target }) => {
    const { command, argument = "null" } = target.closest("[data-command]")?.dataset ?? {};
    if (command) commands[command](JSON.parse(argument));
  });
}

/**
 * Scroll `container` just far enough to show an element, with some room above and below it.
 * The browser's own way would also scroll a page that embeds this one.
 */
function scrollWithin(container, element, above = 0, below = 0) {
  const [frame, box] = [container, element].map((each) => each.getBoundingClientRect());
  const shift = (before, after) => Math.min(before, Math.max(after, 0));
  container.scrollBy(
    shift(box.left - frame.left, box.right - frame.left - container.clientWidth),
    shift(box.top - frame.top - above, box.bottom + below - frame.top - container.clientHeight),
  );
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const range = (length) => Array.from({ length }, (_, index) => index);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

/** Whether a key press is meant for the browser. */
const isChord = ({ metaKey, ctrlKey, altKey, key }) =>
  metaKey || (ctrlKey && !altKey) || (altKey && key.length > 1);

function toggleTheme() {
  const root = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? usual) === "dark" ? "light" : "dark";
}
