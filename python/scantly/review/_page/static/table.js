// The view of many rows: search, filters, and one answer for all that are ticked.

import { call } from "./api.js";
import { askLabel } from "./asking.js";
import {
  button,
  byId,
  checkbox,
  counted,
  element,
  facts,
  labelName,
  marked,
  moveFocus,
  number,
  percent,
  quoted,
  replace,
  showChoice,
} from "./dom.js";
import { act, classifies, joined, looker, noun, session } from "./session.js";

const PAGE = 50;
const TYPING_MS = 150;
const PEOPLE = ["given", "answered", "corrected"];
const WAYS = [
  [false, "Words"],
  [true, "Meaning"],
];

const look = looker("rows");
let found = null;
let query = {};
let limit = PAGE;
let byMeaning = false;
let label = null;
let typing = null;
// The rows that were ticked one by one. "All" also takes those that are not in view.
const ticked = new Set();
const isAll = () => byId("all").checked;
const nTicked = () => (isAll() ? found.n_found : ticked.size);

export function showRowsOf(chosen) {
  [label, limit] = [chosen, PAGE];
  for (const box of byId("table-view").querySelectorAll("#query, select")) box.value = "";
  session.go("table");
}

async function load() {
  const range = byId("filter-confidence").value;
  const asked = {
    text: byId("query").value.trim(),
    by_meaning: byMeaning,
    label,
    flag: byId("filter-flag").value,
    source: byId("filter-source").value,
    confidence: range ? range.split(" ").map(Number) : null,
  };
  const next = await look({ ...asked, limit });
  if (!next) return;
  [found, query] = [next, asked];
  const rows = new Set(found.rows.map((one) => one.row));
  for (const row of ticked) if (!rows.has(row)) ticked.delete(row);
  byId("by").hidden = !found.has_meaning;
  byId("more").hidden = !found.has_more;
  byId("table-state").textContent = found.is_behind ? "Learning…" : "Up to date";
  showRows();
}

function search() {
  clearTimeout(typing);
  [limit, typing, byId("all").checked] = [PAGE, null, false];
  ticked.clear();
  showChoice(byId("by"), WAYS, byMeaning, (way) => {
    byMeaning = way;
    search();
  });
  showActions(true);
  return load();
}

async function showFilters() {
  const labels = (await call("labels").catch(() => null))?.[session.place] ?? [];
  const names = labels.map((one) => one.label).sort((one, other) => one.localeCompare(other));
  if (label && !names.includes(label)) label = null;
  const options = [["Any label", null], ["No label", ""], ...names.map((name) => [name, name])];
  const box = byId("filter-label");
  box.replaceChildren(...options.map(([words]) => new Option(words)));
  box.selectedIndex = options.findIndex(([, value]) => value === label);
  box.onchange = () => {
    label = options[box.selectedIndex][1];
    search();
  };
  const flags = byId("filter-flag");
  if (!flags.querySelector(".flag")) {
    flags.append(...session.state.flags.map((flag) => element("option", { class: "flag" }, flag)));
  }
}

function showRows() {
  replace(byId("found-rows"), found.rows.map(line));
  const rows = counted(found.n_found, "row");
  const words = query.by_meaning && query.text ? `The ${rows} nearest in meaning` : rows;
  byId("found").textContent = found.n_found ? words : "No row matches";
  byId("all").disabled = !found.n_found;
  showActions();
}

function line(one) {
  const { row, text, labels, confidence, flag, source } = one;
  const words = query.text && !query.by_meaning ? [query.text] : [];
  const where = `${session.state.unit} ${one.number}`;
  const box = { "data-key": row, "aria-label": `Tick ${where}` };
  const link = { class: "link quiet", title: `Open ${where}`, tabindex: -1 };
  const isSaid = PEOPLE.includes(source);
  const sureness = isSaid || confidence === null ? source : `${source}, ${percent(confidence)}`;
  return element(
    "tr",
    {},
    element(
      "td",
      {},
      checkbox(box, isAll() || ticked.has(row), () => toggle(row)),
    ),
    element(
      "td",
      {},
      button(link, () => open(one), number(one.number)),
    ),
    element(
      "td",
      {},
      element("p", { dir: "auto" }, ...marked(text, words, false)),
      element("dl", { class: "facts" }, ...facts(one.facts)),
    ),
    element(
      "td",
      {},
      labels.length > 0 &&
        element("span", { class: `chip${isSaid ? " said" : ""}` }, labelName(joined(labels))),
      element("small", {}, sureness),
      flag && element("small", { class: "doubted" }, flag),
    ),
  );
}

async function open({ number }) {
  if (await act("open", { number })) session.go("card");
}

function toggle(row) {
  if (isAll()) for (const one of found.rows) ticked.add(one.row);
  byId("all").checked = false;
  if (!ticked.delete(row)) ticked.add(row);
  showActions();
}

function showActions(isWaiting = false) {
  const count = isWaiting ? 0 : nTicked();
  byId("bulk").disabled = byId("confirm").disabled = !count;
  byId("bulk-text").textContent = count ? `Label ${counted(count, "row")}…` : "Tick rows to label";
  byId("make-rule").disabled = isWaiting || !(query.text && !query.by_meaning && found.n_found);
  byId("all").indeterminate = ticked.size > 0;
  if (isWaiting) byId("all").disabled = true;
}

// What is ticked now, whatever the table comes to show while a dialog is open.
function answering() {
  const chosen = { result: found.result, rows: isAll() ? null : [...ticked] };
  return (label) => act("bulk", { ...chosen, label });
}

function labelTicked() {
  const said = found.rows.filter((one) => ticked.has(one.row) && PEOPLE.includes(one.source));
  const nSaid = isAll() ? found.n_said : said.length;
  const replacing = nSaid ? `It replaces people's labels on ${counted(nSaid, "row")}. ` : "";
  const text = `${classifies() ? replacing : "They keep their other tags. "}One undo takes it all back.`;
  const title = `Label ${counted(nTicked(), "row")}`;
  askLabel({ title, text, placeholder: `Find or add a ${noun()}` }, answering());
}

function makeRule() {
  const contains = query.text;
  const text =
    `Every row that contains these words gets the ${noun()}, whatever the filters, here and in ` +
    "later fills. People's labels stay, and overrule a rule that they speak against.";
  askLabel(
    { title: `${quoted(contains)} means…`, text, placeholder: `Find or add a ${noun()}` },
    (label) => act("rule", { column: session.place, label, contains }),
  );
}

function focus() {
  byId("query").focus();
}

byId("query").addEventListener("input", () => {
  byId("query").value = byId("query").value.replace(/^\/$/, "");
  clearTimeout(typing);
  showActions(true);
  typing = setTimeout(search, TYPING_MS);
});
byId("query").addEventListener("keydown", async (event) => {
  if (event.isComposing || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
  event.preventDefault();
  byId("query").blur();
  if (event.key === "Enter" || typing || look.isOut) await search();
  if (event.key !== "Escape") moveFocus(byId("found-rows"), 1);
});
for (const name of ["flag", "source", "confidence"]) {
  byId(`filter-${name}`).addEventListener("change", search);
}
byId("all").addEventListener("change", () => {
  ticked.clear();
  showRows();
});
byId("more").addEventListener("click", () => {
  limit += 2 * PAGE;
  load();
});
byId("bulk").addEventListener("click", labelTicked);
byId("confirm").addEventListener("click", () => answering()(null));
byId("make-rule").addEventListener("click", makeRule);

export const tableView = {
  show(isNew) {
    if (isNew) return showFilters().then(search);
    // Rows must not move while someone is choosing among them.
    const isStill = look.isOut || typing || !found || nTicked() || byId("asking").open;
    if (!isStill && (found.is_behind || session.state.learning)) load();
  },
  focus: () => byId("to-table").focus(),
  keys: {
    "/": focus,
    a: "all",
    b: "bulk",
    y: "confirm",
    m: "make-rule",
    enter: () => document.activeElement.closest("tr")?.querySelector(".link").click(),
    arrowdown: () => moveFocus(byId("found-rows"), 1),
    arrowup: () => moveFocus(byId("found-rows"), -1),
  },
};
