// The frame around the views: the header, the dialogs that they share, and the keys.

import { cardView } from "./card.js";
import { byId, counted, number, quoted, showChoice } from "./dom.js";
import { exportAll } from "./exporting.js";
import { overviewView } from "./overview.js";
import { act, column, forgetFailure, joined, poll, session } from "./session.js";
import { tableView } from "./table.js";
import { themesView } from "./themes.js";

// Each has `show(isNew)`, `focus()` and `keys`, and may have `digit(place, shift)`.
const VIEWS = { card: cardView, themes: themesView, overview: overviewView, table: tableView };
let view = "card";

session.show = (next) => {
  const before = session.state;
  const isNew = next.revision !== before?.revision || next.card?.row !== before?.card?.row;
  session.state = next;
  showFrame();
  VIEWS[view].show(isNew);
};

session.go = (name) => {
  view = name;
  forgetFailure();
  showFrame();
  window.scrollTo(0, 0);
  VIEWS[view].show(true);
  VIEWS[view].focus();
};

session.choose = (place) => {
  session.place = place;
  showFrame();
};

function showFrame() {
  const { state } = session;
  const isSeveral = state.columns.length > 1;
  document.title = `${state.file} · scantly review`;
  document.body.classList.toggle("one-column", !isSeveral);
  byId("file").textContent = state.file;
  byId("counts").textContent =
    `${counted(state.n_answers, "answer")} · ` +
    `${number(column().n_labelled)} of ${counted(state.n_rows, "row")} labelled` +
    (isSeveral ? ` for ${column().name}` : "");
  for (const name of Object.keys(VIEWS)) {
    byId(`${name}-view`).hidden = name !== view;
    byId(`to-${name}`).setAttribute("aria-current", name === view);
  }
  for (const part of document.querySelectorAll("[data-view]")) {
    part.hidden = part.dataset.view !== view;
  }
  byId("columns").hidden = !isSeveral || view === "card";
  const names = state.columns.map((one, place) => [place, one.name]);
  showChoice(byId("columns"), names, session.place, changeColumn);
  byId("undo").disabled = !state.last;
  byId("last").textContent = state.last ? LAST[state.last.kind](state.last) : "";
}

function changeColumn(place) {
  session.choose(place);
  VIEWS[view].show(true);
}

function saved(last) {
  const row = `${session.state.unit} ${number(last.number)}`;
  if (last.skipped) return `Skipped ${row}.`;
  const equals = last.n_rows > 1 ? ` and ${counted(last.n_rows - 1, "equal row")}` : "";
  const replies = last.replies.map(([task, own]) => joined(own, task) || "none of those offered");
  return `Saved ${row}${equals}: ${replies.join(" · ")}.`;
}

const LAST = {
  step: saved,
  equal: saved,
  bulk: ({ n_rows }) => `Saved the labels of ${counted(n_rows, "row")}.`,
  theme: ({ label, n_rows }) =>
    label === null ? "Dismissed a theme." : `Saved ${counted(n_rows, "example")}: ${label}.`,
  rename: (last) =>
    `${last.merges ? "Merged" : "Renamed"} ${quoted(last.old)} ` +
    `${last.merges ? "into" : "to"} ${quoted(last.new)}.`,
  split: (last) => `Split ${quoted(last.new)} off from ${quoted(last.old)}.`,
  repeal: ({ contains }) => `Removed the rule for ${quoted(contains)}.`,
  rule: ({ label, contains }) => `Made a rule: ${quoted(contains)} means ${quoted(label)}.`,
};

function goToRow() {
  byId("going-title").textContent = `Go to a ${session.state.unit} of ${session.state.file}`;
  byId("number").value = "";
  byId("going").showModal();
}

const BUTTONS = {
  undo: () => act("undo"),
  export: exportAll,
  help: () => byId("keys").showModal(),
};
for (const name of Object.keys(VIEWS)) BUTTONS[`to-${name}`] = () => session.go(name);

// A key's action is a function, or the id of the control that it clicks.
const KEYS = {
  c: "to-card",
  t: "to-themes",
  l: "to-overview",
  r: "to-table",
  u: "undo",
  e: "export",
  "?": "help",
  g: goToRow,
  q: () => changeColumn((session.place + 1) % session.state.columns.length),
};

function press(event) {
  const key = event.key.toLowerCase();
  const within = (selector) => event.target.closest(selector);
  const isTyping = within("input:not([type=checkbox]), select, dialog[open]");
  const isNative =
    (key === "enter" && within("button")) || (key === " " && within("button, input"));
  const scrolls = within("#cells") && key.startsWith("arrow");
  if (!session.state || event.defaultPrevented || isTyping || isNative || scrolls) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // The key's place, since Shift and some layouts change its character.
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  const byDigit = digit && (() => VIEWS[view].digit?.(digit - 1, event.shiftKey));
  const action = VIEWS[view].keys[key] ?? KEYS[key] ?? byDigit;
  if (!action) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("arrow")) return;
  if (typeof action === "function") action();
  else if (!byId(action).closest("[hidden]")) byId(action).click();
}

for (const [id, action] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", () => session.state && action());
}
for (const dialog of document.querySelectorAll("dialog")) {
  // This event can come after the next key, which may have opened a search.
  dialog.addEventListener("close", () => {
    if (!document.activeElement.matches("main :is(input, td button)")) VIEWS[view].focus();
  });
}
byId("going").addEventListener("submit", async () => {
  const isOpen = await act("open", { number: byId("number").valueAsNumber });
  if (isOpen && view !== "card") session.go("card");
});
document.addEventListener("keydown", press);
poll();
