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
