// Users' text reaches the page only as text nodes, so markup in it stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

// A long name may break after an underscore, as it does after a space.
export function labelName(label) {
  const parts = label.split(/(?<=_)/).flatMap((part) => [element("wbr", {}), part]);
  return element("bdi", {}, ...parts.slice(1));
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
