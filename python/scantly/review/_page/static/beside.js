// What stands beside the card: similar rows, or themes to start from.

import { call, whenIdle } from "./api.js";
import { button, byId, element, labelName, number } from "./dom.js";
import { act, column, joined, session } from "./session.js";
import { openTheme } from "./themes.js";

const N_OFFERED = 6;
const askSimilar = whenIdle("similar");
let nShown = 0;
let isOffered = false;

export async function showSimilar({ row }) {
  const turn = ++nShown;
  byId("similar").replaceChildren();
  const rows = (await askSimilar({ row, column: session.place })) ?? [];
  if (turn !== nShown) return;
  const item = ({ number, text, labels }) =>
    button(
      { title: `Open ${session.state.unit} ${number}` },
      () => act("open", { number }),
      element("bdi", {}, text),
      element("b", {}, labelName(joined(labels))),
    );
  const items = rows.map((one) => element("li", {}, item(one)));
  const none = element("li", { class: "quiet" }, "Labelled rows like this one will show here.");
  byId("similar").replaceChildren(...(items.length ? items : [none]));
}

export async function showOffer() {
  const isWanted = session.state.has_text && column().n_labels < 2;
  byId("offer").hidden = !isWanted;
  if (!isWanted || isOffered) return;
  isOffered = true;
  const themes = await call("themes", { column: session.place }).catch(() => []);
  const item = ({ id, name, n_rows }) =>
    button(
      {},
      () => openTheme(id),
      element("bdi", {}, name),
      element("span", { class: "quiet" }, number(n_rows)),
    );
  const items = themes.slice(0, N_OFFERED).map((theme) => element("li", {}, item(theme)));
  byId("offered").replaceChildren(...items);
}

byId("see-themes").addEventListener("click", () => session.go("themes"));
