// Requests to the server. Their addresses are relative, so each carries the token.

const GONE =
  "The review has stopped, and every saved answer is safe. To go on, run scantly review again " +
  "and open the new address that it prints.";

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.isGone = message === GONE;
  }
}

export async function call(name, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, options).catch(() => null);
  if (!response || response.status === 403) throw new Failure(GONE);
  const result = await response.json().catch(() => null);
  if (response.ok && result) return result;
  throw new Failure(result?.error ?? "That failed. The terminal may say why.", response.status);
}

const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

// For slow extras, which wait until the row is drawn. One request is out at a time, and one that a
// later one overtakes gives null, so that they never pile up in front of an answer.
export function whenIdle(name) {
  let [last, nAsked] = [Promise.resolve(), 0];
  return (body) => {
    const turn = ++nAsked;
    last = last
      .then(drawn)
      .then(() => (turn === nAsked ? call(name, body).catch(() => null) : null));
    return last;
  };
}
