// The dialog that writes the finished sheet.

import { call } from "./api.js";
import { byId, counted, element, percent } from "./dom.js";

let isExporting = false;

const line = (text) => element("p", {}, text);
const listed = (names) => new Intl.ListFormat("en-GB").format(names);

function figure({ column, measure, value, interval, basis, how }) {
  const name = `${measure === "accuracy" ? "Accuracy" : "Micro-F1"}${column ? ` of ${column}` : ""}`;
  const words = basis ? `${percent(value)} (${interval.map(percent).join(" to ")})` : "not known";
  const rest = basis ? how : "A spot check measures it.";
  return element("p", {}, element("b", {}, `${name} on the filled rows: ${words}. `), rest);
}

function say(title, ...parts) {
  byId("exported-title").textContent = title;
  byId("exported-text").replaceChildren(...parts);
  if (!byId("exported").open) byId("exported").showModal();
}

export async function exportAll() {
  say(
    "Exporting…",
    line("The model is learning your latest answers and filling in the other rows."),
  );
  if (isExporting) return;
  isExporting = true;
  try {
    const { sheet, model, columns, n_flagged, quality, notices } = await call("export", {});
    const filled = listed(columns.filter((name) => name.includes("suggested")));
    say(
      "Exported",
      line(`Your sheet, with ${counted(columns.length, "new column")}:`),
      element("code", {}, sheet),
      line(`Your answers, and the model's labels for the other rows, are under ${filled}.`),
      ...quality.map(figure),
      ...(n_flagged ? [line(`It flags ${counted(n_flagged, "row")} as worth a look.`)] : []),
      ...(model ? [line("The model, for scantly predict:"), element("code", {}, model)] : []),
      ...notices.map(line),
    );
  } catch (error) {
    say("The export failed", line(error.message), line("Your answers are safe in the journal."));
  }
  isExporting = false;
}
