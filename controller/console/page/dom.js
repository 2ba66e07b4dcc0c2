// The page is drawn afresh from each view, then laid over the old one so that focus, typed text
// and scrolling survive. Strings become text nodes and never markup.

const SVG = new Set(["svg", "g", "path", "line", "rect", "circle", "text"]);

/** h("p.hint", {title: "…"}, "text", child, [children]); null and false are left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const { class: more, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  attributes.class = [...classes, more].filter(Boolean).join(" ") || null;
  for (const [key, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...rest.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// A control with another meaning is another element, so a click never changes it midway.
const identity = (node) =>
  `${node.nodeName} ${node.dataset?.key} ${node.dataset?.command} ${node.id}`;

export function morph(old, wanted) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== wanted.data) old.data = wanted.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const spare = [...old.childNodes];
  const pairs = [...wanted.childNodes].map((child) => {
    const at = spare.findIndex((node) => identity(node) === identity(child));
    return [at < 0 ? child : spare.splice(at, 1)[0], child];
  });
  spare.forEach((node) => node.remove());
  pairs.forEach(([node, child], index) => {
    if (node !== child) morph(node, child);
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
  });
}
