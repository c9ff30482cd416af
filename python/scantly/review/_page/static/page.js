// Keeps the page in step with the server, and turns keys and clicks into requests.

import { call, whenIdle } from "./api.js";
import { Card } from "./card.js";
import { byId, counted, element, labelName, number } from "./dom.js";
import { showQuality } from "./plot.js";
import { Search } from "./search.js";

const POLL_MS = 1000;
const askSimilar = whenIdle("similar");

let state = null;
let card = null;
let failure = null;
let busy = false;
let exporting = false;
// Counts actions, so that a poll which one of them overtook is dropped.
let nActions = 0;

const classifies = () => state.task === "classify";

const search = new Search((label, onlyTick) => {
  if (classifies() && !onlyTick && !card.ticked.size) answer([label]);
  else card.tick(label);
  byId("options").focus();
});

function show(next) {
  const isNew = next.revision !== state?.revision || next.card?.row !== state?.card?.row;
  state = next;
  document.title = `${state.file} · scantly review`;
  document.body.dataset.task = state.task;
  byId("file").textContent = state.file;
  byId("counts").textContent =
    `${counted(state.n_answers, "answer")} · ` +
    `${number(state.n_labelled)} of ${counted(state.n_rows, "row")} labelled`;
  byId("learning").textContent = state.learning ? "Learning…" : "Up to date";
  byId("learning").classList.toggle("fitting", state.fitting);
  byId("undo").disabled = !state.last;
  byId("last").textContent = lastStep(state.last);
  byId("search").placeholder = `Find or add a ${classifies() ? "class" : "tag"}`;
  showQuality(state);
  if (isNew) showCard();
  if (!card) showFinished();
}

function lastStep(step) {
  if (!step) return "";
  const row = `${state.unit} ${number(step.number)}`;
  if (step.skipped) return `Skipped ${row}.`;
  const labels = step.accept.join(classifies() ? " or " : ", ");
  return `Saved ${row}: ${labels || "none of those offered"}.`;
}

function showCard() {
  card = state.card && new Card(state.card, state.unit, classifies(), choose);
  byId("card").hidden = byId("neighbours").hidden = !card;
  byId("finished").hidden = Boolean(card);
  for (const id of ["save", "none", "skip"]) byId(id).hidden = !card;
  search.clear();
  if (!card) return;
  card.show();
  byId("options").focus({ preventScroll: true });
  window.scrollTo(0, 0);
  if (!card.options.length) search.focus();
  showSimilar(card);
}

function showFinished() {
  byId("finished-title").textContent = state.learning
    ? "Looking for more to ask…"
    : "Nothing is left to ask";
  byId("finished-text").textContent =
    "Every row is labelled, answered or skipped. Export writes your sheet and the model.";
}

async function showSimilar(shown) {
  byId("similar").replaceChildren();
  const rows = (await askSimilar({ row: shown.row })) ?? [];
  if (shown !== card) return;
  const items = rows.map(({ number, text, labels }) => {
    const names = element("b", {}, labelName(labels.join(classifies() ? " or " : ", ")));
    const button = element(
      "button",
      { type: "button", title: `Open ${state.unit} ${number}` },
      element("bdi", {}, text),
      names,
    );
    button.addEventListener("click", () => act("open", { number }));
    return element("li", {}, button);
  });
  const none = element("li", { class: "quiet" }, "Labelled rows like this one will show here.");
  byId("similar").replaceChildren(...(items.length ? items : [none]));
}

function showProblem() {
  const message = failure?.message ?? state?.problem ?? "";
  byId("problem").hidden = !message;
  if (byId("problem").textContent !== message) byId("problem").textContent = message;
}

// A key pressed while a request is out would answer a row that nobody has seen, so it is dropped.
async function act(name, body = {}) {
  if (busy) return;
  busy = true;
  nActions += 1;
  try {
    show(await call(name, { ...body, revision: state.revision }));
    failure = null;
  } catch (error) {
    failure = error;
    if (error.status === 409) await call("state").then(show, () => {});
  }
  busy = false;
  showProblem();
}

async function poll() {
  const before = nActions;
  try {
    const next = busy ? null : await call("state");
    if (next && before === nActions) show(next);
    if (next && failure?.isGone) failure = null;
  } catch (error) {
    failure = error;
  }
  showProblem();
  setTimeout(poll, POLL_MS);
}

function answer(accept) {
  // Choosing a class rules out the rest, so they need no rejecting.
  const reject = classifies() && accept.length ? [] : card.others(accept);
  act("answer", { row: card.row, accept, reject });
}

function choose(at, onlyTick) {
  if (onlyTick || !classifies() || card.ticked.size) card.toggle(at);
  else if (card.options[at]) answer([card.options[at].label]);
}

async function exportAll() {
  const say = (title, ...parts) => {
    byId("exported-title").textContent = title;
    byId("exported-text").replaceChildren(...parts);
    if (!byId("exported").open) byId("exported").showModal();
  };
  const line = (text) => element("p", {}, text);
  say(
    "Exporting…",
    line("The model is learning your latest answers and filling in the other rows."),
  );
  if (exporting) return;
  exporting = true;
  try {
    const { sheet, model, columns, n_flagged, notices } = await call("export", {});
    say(
      "Exported",
      line(`Your sheet, with the new columns ${new Intl.ListFormat("en-GB").format(columns)}:`),
      element("code", {}, sheet),
      line(`Your answers, and the model's labels for the other rows, are under ${columns[0]}.`),
      ...(n_flagged ? [line(`It flags ${counted(n_flagged, "row")} as worth a look.`)] : []),
      ...(model ? [line("The model, for scantly predict:"), element("code", {}, model)] : []),
      ...notices.map(line),
    );
  } catch (error) {
    say("The export failed", line(error.message), line("Your answers are safe in the journal."));
  }
  exporting = false;
}

function goToRow() {
  byId("going-title").textContent = `Go to a ${state.unit} of ${state.file}`;
  byId("number").value = "";
  byId("going").showModal();
}

const BUTTONS = {
  save: () => answer(card.accepted),
  none: () => answer([]),
  skip: () => act("skip", { row: card.row }),
  undo: () => act("undo"),
  export: exportAll,
  help: () => byId("keys").showModal(),
};
const click = (id) => () => byId(id).hidden || byId(id).click();
const KEYS = {
  enter: click("save"),
  n: click("none"),
  s: click("skip"),
  u: click("undo"),
  e: click("export"),
  "?": click("help"),
  g: goToRow,
  "/": () => search.focus(),
  " ": () => card?.toggle(),
  arrowdown: () => card?.move(1),
  arrowup: () => card?.move(-1),
};

function press(event) {
  const key = event.key.toLowerCase();
  const isTyping = event.target.closest("input, dialog");
  const isNative = event.target.closest("button") && (key === "enter" || key === " ");
  const scrolls = event.target.closest("#cells") && key.startsWith("arrow");
  if (!state || event.defaultPrevented || isTyping || isNative || scrolls) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // The key's place, since Shift and some layouts change its character.
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  const action = KEYS[key] ?? (digit && card && (() => choose(digit - 1, event.shiftKey)));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) action();
}

for (const [id, action] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", () => state && action());
}
for (const dialog of document.querySelectorAll("dialog")) {
  // This event can come after the next key, which may have opened the search.
  dialog.addEventListener("close", () => {
    if (document.activeElement !== byId("search")) byId("options").focus();
  });
}
byId("going").addEventListener("submit", () =>
  act("open", { number: byId("number").valueAsNumber }),
);
document.addEventListener("keydown", press);
poll();
