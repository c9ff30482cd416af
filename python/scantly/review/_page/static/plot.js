// The estimate in words, and its plot against the number of answers.

import { byId, counted, element, number, percent, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 312, 8, 128];

const MEASURES = {
  classify: "of first suggestions are right",
  tag: "agreement with your tags, counting wrong and missed ones alike",
};

export function showQuality({ task, estimates, first_estimate }) {
  byId("quality").hidden = !estimates.length && first_estimate === null;
  const last = estimates.at(-1);
  byId("plot").replaceChildren(...(last ? drawing(estimates, last) : []));
  if (!last) {
    byId("estimate").textContent =
      `Some of the rows that you see are drawn at random, to measure the suggestions fairly. ` +
      `The first estimate comes after about ${first_estimate} answers.`;
    return;
  }
  byId("estimate").replaceChildren(
    element("strong", {}, percent(last.value)),
    ` ${MEASURES[task]}. The true figure is likely between ${percent(last.low)} ` +
      `and ${percent(last.high)}, judging by ${counted(last.rows, "random row")}.`,
  );
}

function drawing(estimates, last) {
  const x = (answers) => LEFT + ((RIGHT - LEFT) * answers) / last.answers;
  const y = (share) => BOTTOM - (BOTTOM - TOP) * share;
  const text = (x, y, anchor, words) => shape("text", { x, y, "text-anchor": anchor }, words);
  const points = (key) => estimates.map((point) => `${x(point.answers)},${y(point[key])}`);
  return [
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      shape("line", { x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      text(LEFT - 5, y(share) + 4, "end", percent(share)),
    ]),
    shape("polygon", { points: [...points("high"), ...points("low").reverse()].join(" ") }),
    shape("polyline", { points: points("value").join(" ") }),
    shape("circle", { cx: x(last.answers), cy: y(last.value), r: 3.5 }),
    text(LEFT, BOTTOM + 17, "start", "0"),
    text((LEFT + RIGHT) / 2, BOTTOM + 17, "middle", "answers"),
    text(RIGHT, BOTTOM + 17, "end", number(last.answers)),
  ];
}
