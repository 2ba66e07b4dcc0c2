// The page is drawn afresh from each view, then laid over the old one so that focus, typed text
// and scrolling survive. Strings become text nodes and never markup.

/** @typedef {Node | string | number | boolean | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

const SVG = new Set(["svg", "g", "path", "line", "rect", "circle", "text"]);

/** h("p.hint", {title: "…"}, "text", child, [children]). Null, false and "" are left out.
 * @param {string} name @param {(Attributes | Child)[]} rest @returns {Element} */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const { class: more, ...attributes } = /** @type {Attributes} */ (rest[0]?.constructor === Object ? rest.shift() : {});
  attributes.class = [...classes, more].filter(Boolean).join(" ") || null;
  for (const [key, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(key, value === true ? "" : String(value));
  }
  for (const child of /** @type {unknown[]} */ (rest).flat(Infinity)) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** A control with another meaning is another element, so a click never changes it midway.
 * @param {Node} node */
const identity = (node) => node instanceof Element
  ? [node.nodeName, ...["data-key", "data-command", "id"].map((name) => node.getAttribute(name))].join(" ")
  : node.nodeName;

/** @param {Node} old @param {Node} wanted */
export function morph(old, wanted) {
  if (!(old instanceof Element && wanted instanceof Element)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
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
