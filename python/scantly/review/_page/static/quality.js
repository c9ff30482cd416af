// How good the suggestions are, whether more answers still pay, and the spot check.

import { byId, counted, element, number, percent } from "./dom.js";
import { drawing } from "./plot.js";
import { act, column, session } from "./session.js";

const MEASURES = {
  classify: "of first suggestions are right",
  tag: "agreement with your tags, counting wrong and missed ones alike",
};
const VERDICTS = {
  paying: "Keep going.",
  slowing: "The gains are slowing.",
  stopped: "More answers have stopped paying.",
};

export function showQuality() {
  const { state } = session;
  const { estimates, first_estimate, advice } = column();
  byId("quality").hidden = !estimates.length && first_estimate === null;
  byId("learning").textContent = state.learning ? "Learning…" : "Up to date";
  byId("learning").classList.toggle("fitting", state.fitting);
  byId("plot").replaceChildren(...(estimates.length ? drawing(estimates) : []));
  byId("estimate").replaceChildren(...inWords(column(), state.columns.length > 1));
  const isAdvised = advice && !state.spot.on;
  byId("advice").replaceChildren(...(isAdvised ? advising(advice, state.spot) : []));
  byId("advice").className = advice?.verdict ?? "";
  showSpotCheck(state.spot);
}

function inWords({ name, task, estimates, first_estimate }, isNamed) {
  const last = estimates.at(-1);
  if (!last) {
    return [
      "Some of the rows that you see are drawn at random, to measure the suggestions fairly. ",
      `The first estimate comes after about ${first_estimate} answers.`,
    ];
  }
  return [
    element("strong", {}, percent(last.value)),
    ` ${MEASURES[task]}${isNamed ? ` for ${name}` : ""}. The true figure is likely between `,
    `${percent(last.low)} and ${percent(last.high)}, judging by ${counted(last.rows, "random row")}.`,
  ];
}

function advising({ answers, changed, verdict }, spot) {
  const next = spot.n_rows && !spot.n_left ? " Export the sheet." : " Spot-check, then export.";
  return [
    element("b", {}, VERDICTS[verdict]),
    ` Your last ${answers} answers changed ${percent(changed)} of the suggestions.`,
    verdict === "stopped" ? next : "",
  ];
}

function showSpotCheck({ on, n_rows, n_left, n_marked, n_unsettled, is_last }) {
  let words = n_marked ? `Check the sheet's ${counted(n_marked, "marked row")}` : "Spot-check";
  if (n_left) words = on ? "Leave the spot check" : `Go on checking (${n_left} left)`;
  byId("spot-text").textContent = words;
  byId("spot").hidden = !n_left && !(session.state.card && column().n_labels);
  const isDone = !n_left && is_last;
  byId("checking").hidden = !(on || isDone);
  const outcome = n_unsettled
    ? `${counted(n_unsettled, "row")} of it got no label, so the export will give no figure yet.`
    : "Export gives the figure that it measured.";
  byId("checking-text").textContent = on
    ? `Spot check: random row ${number(n_rows - n_left + 1)} of ${number(n_rows)}. Read each one.`
    : `The spot check is done. ${outcome}`;
  Object.assign(byId("checking-progress"), { max: n_rows || 1, value: n_rows - n_left });
}

byId("spot").addEventListener("click", () => act("spot", { on: !session.state.spot.on }));
