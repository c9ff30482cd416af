// A box that finds a label by its name, its path or its description, or names a new one.

import { call } from "./api.js";
import { element, labelName } from "./dom.js";
import { session } from "./session.js";

const MOST_MATCHES = 7;

const plain = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_>-]+/g, " ")
    .trim()
    .toLowerCase();

export class Search {
  #list;
  #labels = [];
  #loading = Promise.resolve();
  #matches = [];
  #active = 0;

  // `pick` gets the label, and whether Shift was held. `leave` is called on Escape. The matches
  // may be `arrange`d, which also says what picking each one will do.
  constructor(parent, id, { pick, leave, arrange = (matches) => matches }) {
    Object.assign(this, { pick, leave, arrange });
    this.box = element("input", {
      id,
      type: "text",
      role: "combobox",
      maxlength: 200,
      autocomplete: "off",
      spellcheck: false,
      dir: "auto",
      "aria-label": "Find or add a label",
      "aria-autocomplete": "list",
      "aria-controls": `${id}-matches`,
      "aria-expanded": false,
    });
    this.#list = element("div", { id: `${id}-matches`, role: "listbox", "aria-label": "Labels" });
    this.#list.hidden = true;
    parent.classList.add("finder");
    parent.append(this.box, element("kbd", {}, "/"), this.#list);
    this.box.addEventListener("focus", () => {
      this.#loading = this.#load();
    });
    this.box.addEventListener("input", () => this.#find());
    this.box.addEventListener("blur", () => this.#show([]));
    this.box.addEventListener("keydown", (event) => this.#press(event));
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  focus() {
    this.box.focus();
    this.box.select();
  }

  clear() {
    this.box.value = "";
    this.box.blur();
  }

  async #load() {
    const labels = await call("labels").catch(() => null);
    if (labels) {
      this.#labels = labels[session.place].map((one) => ({
        label: one.label,
        note: one.description,
        name: plain(one.label),
        leaf: plain(one.label.split(" > ").at(-1)),
        words: plain(`${one.label} ${one.description ?? ""}`),
      }));
    }
    if (document.activeElement === this.box) this.#find();
  }

  #find() {
    // People press the key for this box when they are in it already.
    if (/^\s*\//.test(this.box.value)) this.box.value = this.box.value.replace(/^[\s/]+/, "");
    const typed = this.box.value.trim();
    const query = plain(typed);
    const rank = ({ label, name, leaf }) => {
      const starts = [leaf, name].map((words) => words.startsWith(query));
      const tests = [label === typed, name === query, leaf === query, ...starts];
      return [...tests, name.includes(query), true].indexOf(true);
    };
    const found = this.#labels
      .filter(({ words }) => query.split(" ").every((word) => words.includes(word)))
      .sort((one, other) => rank(one) - rank(other))
      .slice(0, MOST_MATCHES);
    if (typed && !found.some(({ label }) => label === typed)) {
      found.push({ label: typed, isNew: true, note: "add as a new label" });
    }
    this.#active = 0;
    this.#show(this.arrange(found, typed));
  }

  #show(matches) {
    this.#matches = matches;
    this.#list.replaceChildren(...matches.map((match, at) => this.#item(match, at)));
    this.#list.hidden = !matches.length;
    const active = this.#list.children[this.#active];
    this.box.setAttribute("aria-expanded", matches.length > 0);
    this.box.setAttribute("aria-activedescendant", active?.id ?? "");
    this.#list.scrollIntoView({ block: "nearest" });
    active?.scrollIntoView({ block: "nearest" });
  }

  #item({ label, note, isRefused }, at) {
    const active = at === this.#active;
    const item = element(
      "div",
      {
        id: `${this.#list.id}-${at}`,
        role: "option",
        class: `option${active ? " active" : ""}`,
        "aria-selected": active,
        "aria-disabled": Boolean(isRefused),
      },
      element("span", { class: "name" }, labelName(label), note && element("small", {}, note)),
    );
    item.addEventListener("click", (event) => this.#choose(at, event.shiftKey));
    return item;
  }

  #choose(at, shift) {
    const match = this.#matches[at];
    if (!match || match.isRefused) return;
    this.clear();
    this.pick(match.label, shift);
  }

  #press(event) {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: this.#matches.length - 1 }[event.key];
    const { selectionStart, selectionEnd, value } = this.box;
    if (event.key === "Enter") {
      // A quick typist may be done before the labels have come.
      if (!event.repeat) this.#loading.then(() => this.#choose(this.#active, event.shiftKey));
    } else if (event.key === "Escape") {
      this.leave();
    } else if (move > 0 && this.#matches.length) {
      this.#active = (this.#active + move) % this.#matches.length;
      this.#show(this.#matches);
    } else if (event.key !== "/" || selectionEnd - selectionStart < value.length) {
      return;
    }
    event.preventDefault();
  }
}
