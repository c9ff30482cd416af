// The view of themes, each of which becomes a label, joins one or is dismissed.

import { call } from "./api.js";
import {
  bar,
  button,
  byId,
  checkbox,
  counted,
  element,
  labelName,
  number,
  percent,
  quoted,
  replace,
  showChoice,
} from "./dom.js";
import { Search } from "./search.js";
import { act, column, joined, looker, noun, session } from "./session.js";

// A few examples from each theme teach more than many from one.
const FEW = 3;
const look = looker("themes");
let themes = [];
let known = [];
let among = "all";
// The id of the theme that is open. With none, the next one that is waiting opens.
let wanted = null;
let theme = null;
let nShown = FEW;
const ticked = new Set();
const shown = (one = theme) => one.examples.slice(0, nShown);

const search = new Search(byId("theme-finder"), "theme-label", {
  pick(label) {
    search.box.value = label;
    focus();
    showActions();
    byId("adopt").click();
  },
  leave: focus,
});

function focus() {
  byId("theme").focus({ preventScroll: true });
}

export function openTheme(id) {
  [among, wanted] = ["all", id];
  session.go("themes");
}

async function load({ afresh = false, isSaved = false }) {
  const choices = [
    ["all", "All rows"],
    ["unfitting", `Rows that fit no ${noun()}`],
  ];
  showChoice(byId("among"), choices, among, (chosen) => {
    among = chosen;
    regroup();
  });
  if (!themes.length) showNone("Finding themes…", "This takes a few seconds on a large sheet.");
  const n = byId("n-themes").checkValidity() ? byId("n-themes").valueAsNumber || null : null;
  const [found, labels] = await Promise.all([
    look({ among, n, afresh }),
    call("labels").catch(() => null),
  ]);
  if (!found || !labels) return;
  const from = themes.findIndex((one) => one.id === theme?.id);
  [themes, known] = [found, labels[session.place].map((one) => one.label)];
  const waiting = nextWaiting(Math.max(from, 0));
  // Examples that were read and left unticked are worth a label of their own.
  const same = themes[from]?.id === theme?.id && themes[from];
  const hasMore = isSaved && same?.label && shown(same).some((one) => !one.labels.length);
  open(themes.find((one) => one.id === wanted) ?? (hasMore ? same : waiting));
  wanted = null;
}

const nextWaiting = (from) => [...themes.slice(from), ...themes].find((one) => !one.is_done);

function regroup() {
  [themes, theme] = [[], null];
  showList();
  load({ afresh: among === "unfitting" });
}

function showNone(title, text) {
  [byId("theme").hidden, byId("no-themes").hidden] = [true, false];
  byId("no-themes-title").textContent = title;
  byId("no-themes-text").textContent = text;
  for (const id of ["adopt", "tick-all", "dismiss"]) byId(id).hidden = true;
}

function open(chosen) {
  if (chosen?.id !== theme?.id) nShown = FEW;
  theme = chosen ?? null;
  ticked.clear();
  showList();
  if (!themes.length) return showNone("There are no themes here", "No such row has any words.");
  if (!theme) {
    return showNone("That was the last theme", "Go on at the card, which asks what teaches most.");
  }
  [byId("theme").hidden, byId("no-themes").hidden] = [false, true];
  for (const id of ["adopt", "tick-all", "dismiss"]) byId(id).hidden = false;
  byId("theme-name").textContent = theme.name;
  byId("theme-size").textContent =
    `${counted(theme.n_rows, "row")} · ${percent(theme.n_rows / session.state.n_rows)}`;
  const { name, n_labels } = column();
  const joining = n_labels ? `, or find a ${noun()} for it to join` : "";
  byId("theme-prompt").textContent = `${name ? `${name}: name` : "Name"} the ${noun()}${joining}.`;
  search.box.value = theme.label ? "" : theme.suggested;
  search.box.placeholder = `Find or add a ${noun()}`;
  byId("theme-help").textContent = theme.label
    ? `Do the others belong to another ${noun()}? Tick and label them too, or go on.`
    : "Tick the examples that belong. Only they get the label, and the model learns from them.";
  byId("dismiss-text").textContent = theme.is_done ? "Next theme" : "Dismiss";
  showExamples();
  focus();
  const list = byId("themes");
  const item = list.querySelector("[aria-current=true]");
  list.scrollTop = item.offsetTop - (list.clientHeight - item.clientHeight) / 2;
}

function showList() {
  const item = (one) => {
    const outcome = one.label === null ? "dismissed" : labelName(one.label);
    const done = one.label === null ? "done dismissed" : "done";
    return button(
      { "aria-current": one === theme, class: one.is_done ? done : "", tabindex: -1 },
      () => open(one),
      element("bdi", {}, one.name),
      one.is_done ? element("small", {}, outcome) : bar(one.n_rows / themes[0].n_rows),
      element("span", { class: "score" }, number(one.n_rows)),
    );
  };
  byId("themes").replaceChildren(...themes.map((one) => element("li", {}, item(one))));
  byId("themes").hidden = !themes.length;
}

function showExamples() {
  const item = ({ row, text, labels }, at) =>
    element(
      "label",
      { class: "option" },
      element("kbd", {}, `${at + 1}`),
      checkbox({ "data-key": row }, ticked.has(row), () => toggle(at)),
      element("span", { class: "name", dir: "auto" }, text),
      labels.length > 0 && element("span", { class: "chip" }, labelName(joined(labels))),
    );
  replace(byId("examples"), shown().map(item));
  byId("more-examples").hidden = nShown >= theme.examples.length;
  showActions();
}

function showActions() {
  const label = search.box.value.trim();
  const verb = known.includes(label) ? "Add to" : `Make the ${noun()}`;
  const isReady = label && ticked.size;
  byId("adopt").disabled = !isReady;
  byId("adopt-text").textContent = isReady
    ? `${verb} ${quoted(label)}`
    : `${label ? "Tick examples" : "Give a name"} first`;
}

function toggle(at) {
  const row = theme && shown()[at]?.row;
  if (!Number.isInteger(row)) return;
  if (!ticked.delete(row)) ticked.add(row);
  showExamples();
}

// Rows that have a label keep it, unless they are ticked one by one.
function tickAll() {
  const rows = shown()
    .filter((one) => !one.labels.length)
    .map((one) => one.row);
  if (rows.every((row) => ticked.has(row))) ticked.clear();
  else for (const row of rows) ticked.add(row);
  showExamples();
  focus();
}

function move(step) {
  const at = themes.indexOf(theme);
  open(themes.at(at < 0 ? 0 : (at + step) % themes.length));
}

const settle = (label, rows) =>
  act("theme", { column: session.place, theme: theme.id, label, rows });

byId("adopt").addEventListener("click", () => settle(search.box.value.trim(), [...ticked]));
byId("dismiss").addEventListener("click", () =>
  theme.is_done ? open(nextWaiting(themes.indexOf(theme))) : settle(null, []),
);
byId("more-examples").addEventListener("click", () => {
  nShown += FEW;
  showExamples();
  focus();
});
byId("tick-all").addEventListener("click", tickAll);
byId("n-themes").addEventListener("change", regroup);
search.box.addEventListener("input", showActions);

let before = null;
export const themesView = {
  show(isNew) {
    if (!isNew) return;
    const { last } = session.state;
    const isNewStep = last?.id > (before?.id ?? 0);
    // After an undo, the theme that is waiting again is the one to see.
    if (!isNewStep && last?.id !== before?.id) wanted ??= before?.theme;
    before = last;
    // Keys must not reach a theme that has been settled.
    for (const id of ["adopt", "tick-all", "dismiss"]) byId(id).disabled = true;
    load({ isSaved: isNewStep }).then(() => {
      byId("tick-all").disabled = byId("dismiss").disabled = false;
    });
  },
  focus,
  digit: toggle,
  keys: {
    enter: "adopt",
    a: "tick-all",
    d: "dismiss",
    m: "more-examples",
    "/": () => search.focus(),
    arrowdown: () => move(1),
    arrowup: () => move(-1),
  },
};
