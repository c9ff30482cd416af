// The card's own words, and which of them speak for the highlighted label.

import { whenIdle } from "./api.js";
import { byId, element, marked } from "./dom.js";

const LONG_TEXT = 280;
const askWhy = whenIdle("why");
let nShown = 0;

export function showCells({ cells }, words) {
  const isLong = cells.some(([, text]) => text.length > LONG_TEXT);
  byId("cells").classList.toggle("named", cells.length > 1);
  byId("cells").classList.toggle("long", isLong);
  const content = (text) => (text ? marked(text, words, true) : [element("i", {}, "empty")]);
  byId("cells").replaceChildren(
    ...cells.flatMap(([name, text]) => [
      element("dt", {}, name),
      element("dd", { dir: "auto" }, ...content(text)),
    ]),
  );
}

export async function showWhy(card, { options, active, reasons, place }) {
  const [label, turn] = [options[active]?.label, ++nShown];
  byId("why").replaceChildren();
  if (label === undefined) return showCells(card, []);
  const why = reasons.get(label) ?? (await askWhy({ row: card.row, label, column: place }));
  if (!why || turn !== nShown) return;
  reasons.set(label, why);
  const { raised, lowered } = why;
  const texts = card.cells.map(([, text]) => text.toLowerCase());
  const named = (name) => (texts.some((text) => text.includes(name)) ? `“${name}”` : name);
  const side = (start, names) =>
    names.length ? [start, element("b", {}, names.map(named).join(", ")), ". "] : [];
  byId("why").replaceChildren(
    ...side(`For ${label}: `, raised),
    ...side(`Against ${raised.length ? "it" : label}: `, lowered),
  );
  showCells(card, raised);
}
