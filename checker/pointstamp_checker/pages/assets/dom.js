// Making and updating elements. A string always becomes text, never markup.

const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);

/** `html("div.card", {title: "A card"}, "text", child)`. What is false or null is left out. */
function html(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, rest);
}

function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS(SVG, tag), classes, rest);
}

/** The attribute `is` lists classes, each with whether it applies: `{is: {new: true}}`. */
function filled(element, classes, rest) {
  const { is = {}, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  const names = [...classes, ...Object.keys(is).filter((name) => is[name])];
  if (names.length) element.setAttribute("class", names.join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(rest));
  return element;
}

const isPresent = (value) => value !== false && value !== null && value !== undefined;
const present = (children) => children.flat(Infinity).filter(isPresent);

/** Give an element these children. Those that it can keep keep their focus and their scrolling. */
function render(parent, ...children) {
  const fresh = present(children).map((each) => (each instanceof Node ? each : new Text(each)));
  const stale = [...parent.childNodes];
  fresh.forEach((node, index) => {
    const old = stale[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName !== node.nodeName || node instanceof Text) old.replaceWith(node);
    else {
      copyAttributes(node, old);
      render(old, [...node.childNodes]);
    }
  });
  stale.slice(fresh.length).forEach((node) => node.remove());
}

/** The reader opens a fold, and styles are set on elements that are already in the page. */
const SET_LATER = ["open", "style"];

function copyAttributes(source, target) {
  for (const name of target.getAttributeNames()) {
    if (!source.hasAttribute(name) && !SET_LATER.includes(name)) target.removeAttribute(name);
  }
  for (const { name, value } of source.attributes) {
    if (target.getAttribute(name) !== value) target.setAttribute(name, value);
  }
}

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
