// What the server last said, and the actions that change it.

import { call } from "./api.js";
import { byId } from "./dom.js";

const POLL_MS = 1000;

let failure = null;
let busy = false;
// Counts actions, so that a poll which one of them overtook is dropped.
let nActions = 0;

// The page sets `show`, `go` and `choose`. `place` is the label column in view.
export const session = { state: null, place: 0, show: null, go: null, choose: null };

export const column = (place = session.place) => session.state.columns[place];
export const classifies = (place) => column(place).task === "classify";
export const noun = (place) => (classifies(place) ? "class" : "tag");
export const joined = (labels, task = column().task) =>
  labels.join(task === "classify" ? " or " : ", ");

// A key pressed while a request is out would answer a row that nobody has seen, so it is dropped.
export async function act(name, body = {}) {
  if (busy) return false;
  busy = true;
  nActions += 1;
  try {
    session.show(await call(name, { ...body, revision: session.state.revision }));
    failure = null;
  } catch (error) {
    failure = error;
    if (error.status === 409) await call("state").then(session.show, () => {});
  }
  busy = false;
  showProblem();
  return !failure;
}

// Asks about the column in view. A request that a later one overtakes gives null.
export function looker(name) {
  let nAsked = 0;
  const look = async (body) => {
    const [turn, place] = [++nAsked, session.place];
    look.isOut = true;
    const found = await call(name, { column: place, ...body }).catch((error) => {
      failure = error;
      showProblem();
      return null;
    });
    if (turn !== nAsked) return null;
    look.isOut = false;
    return place === session.place ? found : null;
  };
  return look;
}

export async function poll() {
  const before = nActions;
  try {
    const next = busy ? null : await call("state");
    if (next && before === nActions) session.show(next);
    if (next && failure?.isGone) failure = null;
  } catch (error) {
    failure = error;
  }
  showProblem();
  setTimeout(poll, POLL_MS);
}

export function forgetFailure() {
  if (!failure?.isGone) failure = null;
  showProblem();
}

function showProblem() {
  const message = failure?.message ?? session.state?.problem ?? "";
  byId("problem").hidden = !message;
  if (byId("problem").textContent !== message) byId("problem").textContent = message;
}
