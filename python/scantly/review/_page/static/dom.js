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

export function button(attributes, action, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

export function checkbox(attributes, checked, change) {
  const node = element("input", { type: "checkbox", ...attributes });
  node.checked = checked;
  node.addEventListener("change", change);
  return node;
}

// Buttons of which one is pressed. `choices` holds each one's value and words.
export function showChoice(parent, choices, chosen, choose) {
  const one = ([value, words]) =>
    button({ "aria-pressed": value === chosen, "data-key": value }, () => choose(value), words);
  replace(parent, choices.map(one));
}

// The focus stays on the element that has the same key.
export function replace(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children);
  const keyed = key ? [...parent.querySelectorAll("[data-key]")] : [];
  keyed.find((one) => one.dataset.key === key)?.focus({ preventScroll: true });
}

// To the next or the previous row of a table.
export function moveFocus(body, step) {
  const row = document.activeElement.closest("tr");
  const at = row?.parentElement === body ? row.sectionRowIndex + step : 0;
  body.rows[at]?.querySelector("input, button").focus();
}

// A long name may break after an underscore, and a path's last name stands out.
export function labelName(label) {
  const cut = label.includes(" > ") ? label.lastIndexOf(" > ") + 3 : 0;
  const parts = label.slice(cut).split(/(?<=_)/);
  const broken = parts.flatMap((part) => [element("wbr", {}), part]).slice(1);
  const path = cut > 0 && element("span", { class: "path" }, label.slice(0, cut));
  return element("bdi", {}, path, ...broken);
}

export function bar(share, [low, high] = [0, 0]) {
  const node = element("span", { class: "bar" });
  for (const [name, value] of Object.entries({ share, low, high })) {
    node.style.setProperty(`--${name}`, `${100 * value}%`);
  }
  return node;
}

export function marked(text, words, asWholeWords) {
  if (!words.length) return [text];
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const any = `(${escaped.sort((one, other) => other.length - one.length).join("|")})`;
  const pattern = asWholeWords ? `(?<![\\p{L}\\p{N}])${any}(?![\\p{L}\\p{N}])` : any;
  const parts = text.split(new RegExp(pattern, "iu"));
  return parts.map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}

export const facts = (pairs) =>
  pairs.map(([name, text]) =>
    element("div", {}, element("dt", {}, name), element("dd", { dir: "auto" }, text)),
  );

// The marks keep right-to-left words from reordering the sentence around them.
export const quoted = (words) =>
  `“${/[\u0590-\u08ff]/.test(words) ? `\u2068${words}\u2069` : words}”`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;
