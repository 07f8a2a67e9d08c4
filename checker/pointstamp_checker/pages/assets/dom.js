// Describing elements, and bringing the page into line with a description.
//
// A string always becomes text, never markup. Each step describes the whole page again, and only
// what differs from the last description is touched. So focus and scrolling stay as they are.

const isPresent = (value) => value !== false && value !== null && value !== undefined;

/** Children may come in nested lists. Those that are false or null are left out. */
function present(children, found = []) {
  for (const child of children) {
    if (Array.isArray(child)) present(child, found);
    else if (isPresent(child)) found.push(child);
  }
  return found;
}

class Shape {
  /** The attribute `is` lists classes, each with whether it applies: `{is: {new: true}}`. */
  constructor(namespace, selector, rest) {
    const [tag, ...classes] = selector.split(".");
    const { is, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
    for (const name in is) if (is[name]) classes.push(name);
    attributes.class = classes.length > 0 && classes.join(" ");
    this.namespace = namespace;
    this.tag = tag;
    this.attributes = attributes;
    this.children = present(rest);
  }
}

/** `html("div.card", {title: "A card"}, "text", child)` */
const html = (selector, ...rest) => new Shape("http://www.w3.org/1999/xhtml", selector, rest);
const svg = (selector, ...rest) => new Shape("http://www.w3.org/2000/svg", selector, rest);
const mathml = (tag, ...rest) => new Shape("http://www.w3.org/1998/Math/MathML", tag, rest);

/** Fonts have no sign for a control character, so it is written as Python would write it. */
const visible = (text) =>
  text.replace(
    /[^\P{Cc}\n\t]/gu,
    (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );

function create(shape) {
  if (!(shape instanceof Shape)) return new Text(visible(String(shape)));
  const element = document.createElementNS(shape.namespace, shape.tag);
  updateAttributes(element, {}, shape.attributes);
  updateChildren(element, [], shape.children);
  return element;
}

const lastRendered = new WeakMap();

function render(parent, ...children) {
  const shapes = present(children);
  updateChildren(parent, lastRendered.get(parent) ?? [], shapes);
  lastRendered.set(parent, shapes);
}

function updateChildren(parent, before, after) {
  let node = parent.firstChild;
  for (let index = 0; index < Math.max(before.length, after.length); index++) {
    const [old, shape, next] = [before[index], after[index], node?.nextSibling];
    if (index >= after.length) node.remove();
    else if (index >= before.length) parent.append(create(shape));
    else if (shape instanceof Shape && shape.tag === old.tag) {
      updateAttributes(node, old.attributes, shape.attributes);
      updateChildren(node, old.children, shape.children);
    } else if (shape !== old) node.replaceWith(create(shape));
    node = next;
  }
}

function updateAttributes(element, before, after) {
  for (const name in before) if (!(name in after)) element.removeAttribute(name);
  for (const name in after) {
    const value = after[name];
    if (value === before[name]) continue;
    if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
    else if (name in before) element.removeAttribute(name);
  }
}
