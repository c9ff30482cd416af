// The dialog that asks for one label.

import { byId, element } from "./dom.js";
import { Search } from "./search.js";

const dialog = byId("asking");
const search = new Search(byId("asking-finder"), "asked", { leave: () => dialog.close() });

// `then` gets the label. `arrange` is as for a Search. What it returns can add to the dialog.
export function askLabel({ title, text, value = "", placeholder = "", arrange }, then) {
  const words = element("div", {}, element("p", {}, text));
  byId("asking-title").textContent = title;
  byId("asking-text").replaceChildren(words);
  Object.assign(search.box, { value, placeholder });
  search.arrange = arrange ?? ((matches) => matches);
  search.pick = (label) => {
    dialog.close();
    then(label);
  };
  dialog.showModal();
  search.focus();
  return {
    append: (...nodes) => words.append(...nodes),
    suggest(name) {
      search.box.value = name;
      search.focus();
    },
  };
}
