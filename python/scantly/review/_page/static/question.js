// One of a card's questions: the labels on offer, and which of them are ticked.

import { bar, button, element, labelName, percent, quoted } from "./dom.js";
import { classifies, column, joined, session } from "./session.js";

export class Question {
  // What was decided here, until the whole card is saved.
  reply = null;
  reasons = new Map();

  constructor(content, place) {
    Object.assign(this, content, { place, classifies: classifies(place) });
    const first = (key) => this.options.findIndex((one) => one[key]);
    this.active = Math.max(0, first("doubted") < 0 ? first("best") : first("doubted"));
    this.ticked = new Set(this.options.filter((one) => one.ticked).map((one) => one.label));
  }

  get accepted() {
    if (this.ticked.size || !this.classifies) return [...this.ticked];
    return this.options.slice(this.active, this.active + 1).map((one) => one.label);
  }

  get action() {
    const count = this.ticked.size;
    if (this.classifies) return count > 1 ? `One of these ${count}` : "Accept";
    return `Save ${count || "no"} tag${count === 1 ? "" : "s"}`;
  }

  decide(accept) {
    const others = this.options.map((one) => one.label).filter((label) => !accept.includes(label));
    // Choosing a class rules out the rest, so they need no rejecting.
    const reject = this.classifies && accept.length ? [] : others;
    this.reply = { column: this.place, accept, reject };
    const at = this.options.findIndex((one) => one.label === accept[0]);
    if (at >= 0) this.active = at;
  }

  move(step) {
    const count = this.options.length;
    if (count) this.active = (this.active + step + count) % count;
  }

  toggle(at = this.active) {
    if (!this.options[at]) return;
    if (!this.ticked.delete(this.options[at].label)) this.ticked.add(this.options[at].label);
    this.active = at;
    this.reply = null;
  }

  tick(label) {
    if (!this.options.some((one) => one.label === label)) this.options.push({ label, score: null });
    this.ticked.delete(label);
    this.toggle(this.options.findIndex((one) => one.label === label));
  }

  // `choose` gets the place of an option that was clicked, and whether it should only be ticked.
  inFull(choose) {
    const { name } = column(this.place);
    const prompt = element(
      "p",
      { id: "prompt" },
      name && element("b", {}, name),
      " ",
      this.#prompt(),
    );
    const list = element(
      "div",
      { role: "listbox", "aria-multiselectable": true, "aria-labelledby": "prompt" },
      ...this.options.map((option, at) => this.#item(option, at, choose)),
    );
    return element("section", { class: "question" }, prompt, list);
  }

  inShort(open) {
    const has = this.options.filter((one) => one.has).map((one) => one.label);
    const { task, name } = column(this.place);
    const guess = this.classifies ? this.options.filter((one) => one.best) : [];
    const likely = [...guess.map((one) => one.label), ...this.ticked];
    let [words, state] = [likely.length ? `${joined(likely, task)}?` : "to answer", "waiting"];
    if (!this.is_asked) [words, state] = [joined(has, task) || "nothing", "kept"];
    if (this.reply)
      [words, state] = [joined(this.reply.accept, task) || "none of these", "decided"];
    const value = element("span", { class: state }, labelName(words));
    return button({ class: "question short" }, open, element("b", {}, name), " ", value);
  }

  #prompt() {
    if (!this.options.length) return "There are no labels yet. Type the first one.";
    if (this.split) {
      const [old, part] = this.split.map(quoted);
      const left = column(this.place).n_again;
      return `It had ${old}. Does it ${this.classifies ? "belong to" : "now need"} ${part}? ${left} left to ask.`;
    }
    if (!this.classifies) return "Tick every tag that applies.";
    const isAlone = session.state.columns.length === 1;
    return `Which class is it?${isAlone ? " If you cannot tell between a few, tick them." : ""}`;
  }

  #remark({ has, doubted, rejected }) {
    if (rejected) return "rejected before";
    if (has && !this.split) return `current label${doubted ? ", may be wrong" : ""}`;
    return doubted && "may be missing";
  }

  #item(option, at, choose) {
    const { label, description, score, doubted } = option;
    const remark = this.#remark(option);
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
      score !== null && bar(score),
      score !== null && element("span", { class: "score" }, percent(score)),
    );
    item.addEventListener("click", (event) =>
      choose(at, event.shiftKey || event.target.matches(".tick")),
    );
    return item;
  }
}
