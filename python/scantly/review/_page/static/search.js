// The box that finds a label by its name or description, or adds a new one.

import { call } from "./api.js";
import { byId, element, labelName } from "./dom.js";

const MOST_MATCHES = 7;

const plain = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase();

export class Search {
  #box = byId("search");
  #list = byId("matches");
  #labels = [];
  #loading = Promise.resolve();
  #matches = [];
  #active = 0;

  // `pick` gets the label, and whether it should only be ticked.
  constructor(pick) {
    this.pick = pick;
    this.#box.addEventListener("focus", () => {
      this.#loading = this.#load();
    });
    this.#box.addEventListener("input", () => this.#find());
    this.#box.addEventListener("blur", () => this.#show([]));
    this.#box.addEventListener("keydown", (event) => this.#press(event));
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  focus() {
    this.#box.focus();
  }

  clear() {
    this.#box.value = "";
    this.#box.blur();
  }

  async #load() {
    const labels = await call("labels").catch(() => null);
    if (labels) {
      this.#labels = labels.map((one) => ({
        ...one,
        name: plain(one.label),
        words: plain(`${one.label} ${one.description ?? ""}`),
      }));
    }
    if (document.activeElement === this.#box) this.#find();
  }

  #find() {
    const typed = this.#box.value.trim();
    const query = plain(typed);
    const rank = ({ label, name }) =>
      [label === typed, name === query, name.startsWith(query), name.includes(query), true].indexOf(
        true,
      );
    const found = this.#labels
      .filter(({ words }) => query.split(" ").every((word) => words.includes(word)))
      .sort((one, other) => rank(one) - rank(other))
      .slice(0, MOST_MATCHES);
    if (typed && !found.some(({ label }) => label === typed)) {
      found.push({ label: typed, isNew: true });
    }
    this.#active = 0;
    this.#show(found);
  }

  #show(matches) {
    this.#matches = matches;
    this.#list.replaceChildren(...matches.map((match, at) => this.#item(match, at)));
    this.#list.hidden = !matches.length;
    this.#box.setAttribute("aria-expanded", matches.length > 0);
    this.#box.setAttribute("aria-activedescendant", matches.length ? `match-${this.#active}` : "");
    this.#list.scrollIntoView({ block: "nearest" });
    this.#list.children[this.#active]?.scrollIntoView({ block: "nearest" });
  }

  #item({ label, description, isNew }, at) {
    const active = at === this.#active;
    const note = isNew ? "add as a new label" : description;
    const item = element(
      "div",
      {
        id: `match-${at}`,
        role: "option",
        class: `option${active ? " active" : ""}`,
        "aria-selected": active,
      },
      element("span", { class: "name" }, labelName(label), note && element("small", {}, note)),
    );
    item.addEventListener("click", (event) => this.#choose(at, event.shiftKey));
    return item;
  }

  #choose(at, onlyTick) {
    const match = this.#matches[at];
    if (!match) return;
    this.clear();
    this.pick(match.label, onlyTick);
  }

  #press(event) {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: this.#matches.length - 1 }[event.key];
    if (event.key === "Enter") {
      // A quick typist may be done before the labels have come.
      if (!event.repeat) this.#loading.then(() => this.#choose(this.#active, event.shiftKey));
    } else if (event.key === "Escape") {
      this.clear();
      byId("options").focus();
    } else if (move > 0 && this.#matches.length) {
      this.#active = (this.#active + move) % this.#matches.length;
      this.#show(this.#matches);
    } else {
      return;
    }
    event.preventDefault();
  }
}
