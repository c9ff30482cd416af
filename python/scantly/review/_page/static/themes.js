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

const look = looker("themes");
let themes = [];
let known = [];
let among = "all";
// The id of the theme that is open. With none, the next one that is waiting opens.
let wanted = null;
let theme = null;
const ticked = new Set();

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

async function load(afresh = false) {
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
  const waiting = [...themes.slice(Math.max(from, 0)), ...themes].find((one) => !one.is_done);
  open(themes.find((one) => one.id === wanted) ?? waiting);
  wanted = null;
}

function regroup() {
  [themes, theme] = [[], null];
  showList();
  load(among === "unfitting");
}

function showNone(title, text) {
  [byId("theme").hidden, byId("no-themes").hidden] = [true, false];
  byId("no-themes-title").textContent = title;
  byId("no-themes-text").textContent = text;
  for (const id of ["adopt", "tick-all", "dismiss"]) byId(id).hidden = true;
}

function open(chosen) {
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
  search.box.value = theme.label ?? theme.suggested;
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
  replace(byId("examples"), theme.examples.map(item));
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
  const row = theme?.examples[at]?.row;
  if (row === undefined) return;
  if (!ticked.delete(row)) ticked.add(row);
  showExamples();
}

// Rows that have a label keep it, unless they are ticked one by one.
function tickAll() {
  const rows = theme.examples.filter((one) => !one.labels.length).map((one) => one.row);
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
byId("dismiss").addEventListener("click", () => settle(null, []));
byId("tick-all").addEventListener("click", tickAll);
byId("n-themes").addEventListener("change", regroup);
search.box.addEventListener("input", showActions);

let lastTheme = null;
export const themesView = {
  show(isNew) {
    if (!isNew) return;
    // After an undo, the theme that is waiting again is the one to see.
    const [before, last] = [lastTheme, session.state.last?.theme ?? null];
    const isSettled = last !== before && last === theme?.id;
    if (!isSettled && before !== last) wanted ??= before;
    lastTheme = last;
    // Keys must not reach a theme that has been settled.
    for (const id of ["adopt", "tick-all", "dismiss"]) byId(id).disabled = true;
    load().then(() => {
      byId("tick-all").disabled = byId("dismiss").disabled = false;
    });
  },
  focus,
  digit: toggle,
  keys: {
    enter: "adopt",
    a: "tick-all",
    d: "dismiss",
    "/": () => search.focus(),
    arrowdown: () => move(1),
    arrowup: () => move(-1),
  },
};
