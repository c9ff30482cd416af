// The estimate against the number of answers.

import { number, percent, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 312, 8, 128];

export function drawing(estimates) {
  const last = estimates.at(-1);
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
