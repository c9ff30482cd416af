// The view of all labels, where they are renamed, merged and split.

import { call } from "./api.js";
import { askLabel } from "./asking.js";
import {
  bar,
  button,
  byId,
  counted,
  element,
  labelName,
  moveFocus,
  number,
  percent,
  quoted,
  replace,
} from "./dom.js";
import { act, classifies, column, looker, noun, session } from "./session.js";
import { showRowsOf } from "./table.js";

const look = looker("overview");
let isBehind = false;

async function load() {
  const found = await look({});
  if (!found) return;
  const { labels, rules, n_tested } = found;
  isBehind = found.is_behind;
  const title = counted(labels.length, noun(), classifies() ? "classes" : "tags");
  byId("overview-title").textContent = column().name ? `${column().name}: ${title}` : title;
  byId("overview-state").textContent = isBehind ? "Learning…" : "Up to date";
  byId("labels").hidden = !labels.length;
  byId("overview-note").textContent = labels.length
    ? note(n_tested)
    : "Make the first from a theme, or type one on the card.";
  const widest = Math.max(0.01, ...labels.map((one) => one.interval?.[1] ?? one.share));
  replace(
    byId("label-rows"),
    labels.map((one) => row(one, widest)),
  );
  byId("rules").hidden = !rules.length;
  replace(byId("rule-list"), rules.map(rule));
}

function note(nTested) {
  if (!nTested) {
    return "The shares are the model's own guess. Intervals, and how right each label is, come with random rows: a spot check is the quickest way.";
  }
  return `Shares are corrected by the model's errors, and have 95% intervals. “Right” is how often the label is right when suggested, and “found” how many of its rows get it. All rest on ${counted(nTested, "held-out row")}.`;
}

function row(one, widest) {
  const { label, description, n_rows, n_said, share, interval, confused = [] } = one;
  const cell = (name, ...parts) => element("td", { "data-name": name }, ...parts);
  const figure = (value) => (typeof value === "number" ? percent(value) : "–");
  const change = (words, action) =>
    button(
      { "data-key": `${words} ${label}`, class: words.toLowerCase() },
      () => action(label),
      words,
    );
  const name = { class: "link", "data-key": label, title: "Show its rows" };
  const scaled = interval?.map((end) => end / widest);
  const range = interval && element("small", {}, interval.map(percent).join(" to "));
  return element(
    "tr",
    {},
    cell(
      "",
      button(name, () => showRowsOf(label), labelName(label)),
      description && element("small", {}, description),
    ),
    cell("Rows", number(n_rows), element("small", {}, `${number(n_said)} by people`)),
    cell("Share", bar(share / widest, scaled), percent(share), range),
    cell("Right", figure(one.precision)),
    cell("Found", figure(one.recall)),
    cell(
      "Confused with",
      ...confused.map(([other, count]) =>
        element("span", { class: "chip" }, labelName(other), ` ${count}`),
      ),
    ),
    cell("", change("Rename", rename), change("Merge", merge), change("Split", split)),
  );
}

const USES = {
  decides: "decides its rows",
  weighed: "counts beside the text",
  ignored: "is ignored",
};

function rule({ label, rule, matches, checked, agreed, use, ours }) {
  const tested = checked ? `, and agrees with ${agreed} of ${counted(checked, "label")}` : "";
  const remark = `It matches ${counted(matches, "row")}${tested}. It ${USES[use]}.`;
  const about = element("small", { class: use === "ignored" ? "doubted" : "" }, remark);
  const words = element("span", { dir: "auto" }, rule);
  const repeal = () => act("repeal", { column: session.place, label, contains: ours[1] });
  const remove = ours && button({ "data-key": `${label} ${rule}` }, repeal, "Remove");
  return element("li", {}, words, " → ", element("b", {}, labelName(label)), about, remove);
}

const send = (name, old) => (label) => act(name, { column: session.place, old, new: label });
const noted = (match) => ({ ...match, note: match.isNew ? "rename" : "merge into this one" });

function rename(old) {
  const text = "Every row that has it gets the new name, here and in the export.";
  const arrange = (matches, typed) =>
    matches.filter(({ label }) => label === typed && label !== old).map(noted);
  askLabel({ title: `Rename ${quoted(old)}`, text, value: old, arrange }, send("rename", old));
}

function merge(old) {
  const text = `Its rows move to the ${noun()} that you choose.`;
  const arrange = (matches) => matches.filter(({ label, isNew }) => !isNew && label !== old);
  const about = { title: `Merge ${quoted(old)} into…`, placeholder: `Find a ${noun()}` };
  askLabel({ ...about, text, arrange }, send("rename", old));
}

async function split(old) {
  const text = `Name the part that becomes a ${noun()} of its own. The card then asks again about the rows that people gave ${quoted(old)}.`;
  const outcome = (one) =>
    one.isNew ? { note: "split off" } : { note: "is in use already", isRefused: true };
  const arrange = (matches, typed) =>
    matches.filter((one) => one.label === typed).map((one) => ({ ...one, ...outcome(one) }));
  const about = { title: `Split ${quoted(old)}`, placeholder: `The new ${noun()}` };
  const dialog = askLabel({ ...about, text, arrange }, async (label) => {
    if (await send("split", old)(label)) session.go("card");
  });
  const parts = await call("parts", { column: session.place, label: old }).catch(() => []);
  if (parts.length < 2) return;
  const item = ({ name, label, share }) =>
    button(
      {},
      () => dialog.suggest(label),
      element("bdi", {}, name),
      element("span", { class: "quiet" }, percent(share)),
    );
  dialog.append(
    element("p", { class: "quiet" }, "Its rows fall into these themes:"),
    element("ul", { class: "picks" }, ...parts.map((part) => element("li", {}, item(part)))),
  );
}

const inRow = (name) => () => document.activeElement.closest("tr")?.querySelector(name)?.click();

export const overviewView = {
  show(isNew) {
    if (isNew || (!look.isOut && (isBehind || session.state.learning))) load();
  },
  focus: () => byId("to-overview").focus(),
  keys: {
    n: inRow(".rename"),
    m: inRow(".merge"),
    s: inRow(".split"),
    arrowdown: () => moveFocus(byId("label-rows"), 1),
    arrowup: () => moveFocus(byId("label-rows"), -1),
  },
};
