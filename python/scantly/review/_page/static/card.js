// One row on the page: its cells, the labels on offer, and which of them are ticked.

import { whenIdle } from "./api.js";
import { byId, element, labelName, number, percent } from "./dom.js";

const REASONS = {
  typical: "Typical of many rows",
  unsure: "Chosen to teach the model",
  random: "Drawn at random, to measure quality",
  doubtful: "Its label may be wrong",
  opened: "You opened this row",
};
const LONG_TEXT = 280;
const askWhy = whenIdle("why");

export class Card {
  // `choose` gets the place of an option that was clicked, and whether it should only be ticked.
  constructor(content, unit, classifies, choose) {
    Object.assign(this, content, { unit, classifies, choose });
    this.active = Math.max(
      0,
      this.options.findIndex((one) => one.doubted),
    );
    this.ticked = new Set(this.options.filter((one) => one.ticked).map((one) => one.label));
    this.reasons = new Map();
  }

  show() {
    const doubtsTags = this.reason === "doubtful" && !this.classifies;
    byId("row").textContent =
      `${this.unit} ${number(this.number)}${this.id ? ` · ${this.id}` : ""}`;
    byId("reason").textContent = doubtsTags
      ? "A tag may be wrong or missing"
      : REASONS[this.reason];
    byId("reason").className = this.reason;
    byId("cells").classList.toggle("named", this.cells.length > 1);
    byId("cells").classList.toggle(
      "long",
      this.cells.some(([, text]) => text.length > LONG_TEXT),
    );
    this.#showCells([]);
    byId("cells").scrollTop = 0;
    this.#showOptions();
  }

  get accepted() {
    if (this.ticked.size || !this.classifies) return [...this.ticked];
    return this.options.slice(this.active, this.active + 1).map((one) => one.label);
  }

  others(accepted) {
    return this.options.map((one) => one.label).filter((label) => !accepted.includes(label));
  }

  move(step) {
    if (!this.options.length) return;
    this.active = (this.active + step + this.options.length) % this.options.length;
    this.#showOptions();
    byId(`option-${this.active}`).scrollIntoView({ block: "nearest" });
  }

  toggle(at = this.active) {
    if (!this.options[at]) return;
    if (!this.ticked.delete(this.options[at].label)) this.ticked.add(this.options[at].label);
    this.active = at;
    this.#showOptions();
  }

  tick(label) {
    if (!this.options.some((one) => one.label === label)) this.options.push({ label, score: null });
    this.ticked.delete(label);
    this.toggle(this.options.findIndex((one) => one.label === label));
  }

  #showOptions() {
    const [list, count] = [byId("options"), this.ticked.size];
    list.replaceChildren(...this.options.map((option, at) => this.#item(option, at)));
    list.setAttribute("aria-activedescendant", this.options.length ? `option-${this.active}` : "");
    let [prompt, action] = [
      "Tick every tag that applies.",
      `Save ${count || "no"} tag${count === 1 ? "" : "s"}`,
    ];
    if (this.classifies) {
      prompt = "Which class is it? If you cannot tell between a few, tick them.";
      action = count > 1 ? `One of these ${count}` : "Accept";
    }
    byId("prompt").textContent = this.options.length
      ? prompt
      : "There are no labels yet. Type the first one.";
    byId("save-text").textContent = action;
    byId("save").disabled = this.classifies && !this.options.length;
    byId("none").disabled = !this.options.length;
    this.#showWhy();
  }

  #item({ label, description, score, has, doubted }, at) {
    const remark = has
      ? `current label${doubted ? ", may be wrong" : ""}`
      : doubted && "may be missing";
    const scored = score !== null;
    const bar = scored && element("span", { class: "bar" });
    if (bar) bar.style.setProperty("--share", percent(score));
    const item = element(
      "div",
      {
        id: `option-${at}`,
        role: "option",
        class: `option${at === this.active ? " active" : ""}`,
        "aria-selected": this.ticked.has(label),
      },
      element("kbd", {}, at < 9 ? `${at + 1}` : "·"),
      element("span", { class: "tick" }),
      element(
        "span",
        { class: "name" },
        labelName(label),
        remark && element("small", { class: doubted ? "doubted" : "" }, remark),
        description && element("small", {}, description),
      ),
      bar,
      scored && element("span", { class: "score" }, percent(score)),
    );
    item.addEventListener("click", (event) =>
      this.choose(at, event.shiftKey || event.target.matches(".tick")),
    );
    return item;
  }

  async #showWhy() {
    const label = this.options[this.active]?.label;
    const turn = Symbol();
    Card.turn = turn;
    byId("why").replaceChildren();
    if (label === undefined) return;
    const why = this.reasons.get(label) ?? (await askWhy({ row: this.row, label }));
    if (!why || Card.turn !== turn) return;
    this.reasons.set(label, why);
    const { raised, lowered } = why;
    const texts = this.cells.map(([, text]) => text.toLowerCase());
    const quoted = (name) => (texts.some((text) => text.includes(name)) ? `“${name}”` : name);
    const side = (start, names) =>
      names.length ? [start, element("b", {}, names.map(quoted).join(", ")), ". "] : [];
    const [up, down] = [
      side(`For ${label}: `, raised),
      side(`Against ${raised.length ? "it" : label}: `, lowered),
    ];
    byId("why").replaceChildren(...up, ...down);
    this.#showCells(raised);
  }

  #showCells(words) {
    byId("cells").replaceChildren(
      ...this.cells.flatMap(([name, text]) => [
        element("dt", {}, name),
        element(
          "dd",
          { dir: "auto" },
          ...(text ? marked(text, words) : [element("i", {}, "empty")]),
        ),
      ]),
    );
  }
}

function marked(text, words) {
  if (!words.length) return [text];
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const any = escaped.sort((one, other) => other.length - one.length).join("|");
  const parts = text.split(new RegExp(`(?<![\\p{L}\\p{N}])(${any})(?![\\p{L}\\p{N}])`, "iu"));
  return parts.map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}
