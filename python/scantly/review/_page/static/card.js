// The view of one row. Its questions are decided in turn, and saved together.

import { showOffer, showSimilar } from "./beside.js";
import { showCells, showWhy } from "./cells.js";
import { byId, counted, element, facts, number } from "./dom.js";
import { showQuality } from "./quality.js";
import { Question } from "./question.js";
import { Search } from "./search.js";
import { act, classifies, noun, session } from "./session.js";

const REASONS = {
  typical: "Typical of many rows",
  unsure: "Chosen to teach the model",
  random: "Drawn at random, to measure quality",
  doubtful: "Its label may be wrong",
  split: "Asked again after a split",
  opened: "You opened this row",
};

let card = null;
let questions = [];
let shown = "";
const current = () => questions[session.place];

const search = new Search(byId("finder"), "search", {
  pick(label, onlyTick) {
    if (classifies() && !onlyTick && !current().ticked.size) decide([label]);
    else change(() => current().tick(label));
    focus();
  },
  leave() {
    search.clear();
    byId("options").focus();
  },
});

function focus() {
  if (card && !current().options.length) search.focus();
  else byId("options").focus({ preventScroll: true });
}

function show(isNew) {
  const { state } = session;
  const key = `${state.revision} ${state.card?.row}`;
  if (key !== shown) showCard(state.card);
  else if (isNew && card) turnTo(session.place);
  shown = key;
  showQuality();
  showOffer();
  byId("finished-title").textContent = state.learning
    ? "Looking for more to ask…"
    : "Nothing is left to ask";
  byId("finished-text").textContent =
    "Every row is labelled, answered or skipped. Export writes your sheet and the model.";
}

function showCard(next) {
  card = next;
  byId("card").hidden = byId("neighbours").hidden = !card;
  byId("finished").hidden = Boolean(card);
  for (const id of ["save", "none", "skip"]) byId(id).hidden = !card;
  search.clear();
  if (!card) return;
  questions = card.questions.map((content, place) => new Question(content, place));
  const place = Math.max(
    0,
    questions.findIndex((one) => one.is_asked),
  );
  const doubtsTags = card.reason === "doubtful" && !classifies(card.asker ?? place);
  const id = card.id ? ` · ${card.id}` : "";
  byId("row").textContent = `${session.state.unit} ${number(card.number)}${id}`;
  const reason = doubtsTags ? "A tag may be wrong or missing" : REASONS[card.reason];
  const asker = questions.length > 1 && session.state.columns[card.asker]?.name;
  byId("reason").textContent = asker ? `${asker}: ${reason.toLowerCase()}` : reason;
  byId("reason").className = card.reason;
  byId("facts").replaceChildren(...facts(card.facts));
  byId("equal-offer").hidden = !card.n_equal;
  const caution = "Take care: people have given such rows different labels.";
  byId("equal-text").replaceChildren(
    `Give the same answer to ${counted(card.n_equal, "other row")} with these words`,
    card.equals_differ ? element("small", { class: "doubted" }, caution) : "",
  );
  showCells(card, []);
  byId("cells").scrollTop = 0;
  window.scrollTo(0, 0);
  turnTo(place);
}

function turnTo(place) {
  session.choose((place + questions.length) % questions.length);
  search.box.placeholder = `Find or add a ${noun()}`;
  search.clear();
  showQuestions();
  showQuality();
  showSimilar(card);
  focus();
}

function showQuestions() {
  const question = current();
  const parts = questions.map((one) =>
    one === question ? one.inFull(choose) : one.inShort(() => turnTo(one.place)),
  );
  // The box for a label stands under the question that it answers.
  byId("options").replaceChildren(...parts.slice(0, question.place + 1));
  byId("later").replaceChildren(...parts.slice(question.place + 1));
  const active = question.options.length ? `option-${question.active}` : "";
  byId("options").setAttribute("aria-activedescendant", active);
  byId("save-text").textContent = question.action;
  byId("save").disabled = question.classifies && !question.options.length;
  byId("none").disabled = !question.options.length;
  showWhy(card, question);
}

function change(action) {
  if (!card) return;
  action();
  showQuestions();
  byId(`option-${current().active}`)?.scrollIntoView({ block: "nearest" });
}

function choose(at, onlyTick) {
  if (!card) return;
  const question = current();
  if (onlyTick || !question.classifies || question.ticked.size) change(() => question.toggle(at));
  else if (question.options[at]) decide([question.options[at].label]);
}

function decide(accept) {
  current().decide(accept);
  const waiting = questions.find((one) => one.is_asked && !one.reply);
  if (waiting) return turnTo(waiting.place);
  const [first, ...others] = questions.map((one) => one.reply).filter(Boolean);
  act("answer", { row: card.row, ...first, others, equal: byId("equal").checked });
}

byId("save").addEventListener("click", () => card && decide(current().accepted));
byId("none").addEventListener("click", () => card && decide([]));
byId("skip").addEventListener("click", () => card && act("skip", { row: card.row }));
byId("equal").addEventListener("change", focus);

export const cardView = {
  show,
  focus,
  digit: choose,
  keys: {
    enter: "save",
    n: "none",
    s: "skip",
    a: "equal",
    p: "spot",
    "/": () => search.focus(),
    " ": () => change(() => current().toggle()),
    arrowdown: () => change(() => current().move(1)),
    arrowup: () => change(() => current().move(-1)),
    arrowright: () => card && turnTo(session.place + 1),
    arrowleft: () => card && turnTo(session.place - 1),
  },
};
