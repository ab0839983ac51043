// The cursor of a spectrum. The server snaps it to a peak, and reads its harmonics or sidebands.
import { ask, choose, chosen } from "./address.js";
import { plotOf, request, valueAt } from "./figures.js";

// A click takes the highest point within this share of the plot's width.
const REACH = 0.012;
const COLUMNS = { label: "", frequency: "Frequency", order: "Order", amplitude: null, name: "Fits" };

const cursorName = (figure) => `${figure.dataset.plot}_cursor`;
export const hasCursor = (figure) => Boolean(figure.querySelector(".readout"));
export const cursorOf = (figure) => Number(chosen()[cursorName(figure)]) || undefined;

function read(figure, values) {
  const { family, spacing } = chosen();
  return ask(`api/cursors/${figure.dataset.plot}`, { ...request(figure), family, spacing, ...values });
}

async function move(figure, values) {
  const { hz } = await read(figure, values);
  choose({ [cursorName(figure)]: hz?.toPrecision(8) });
}

export const stepCursor = (figure, step) => move(figure, { cursor: cursorOf(figure), step });
export const dropCursor = (figure) => choose({ [cursorName(figure)]: "" });

// A `second` peak gives the spacing of sidebands about the first.
export async function pick(figure, { x, second }) {
  const plot = plotOf(figure);
  const [low, high] = plot.layout.xaxis.range;
  const cursor = x / plot.layout.meta.per_unit;
  const place = plot.layout.xaxis.type === "log" ? Math.log10(x) : x;
  const near = { cursor, reach: valueAt(plot, place + REACH * (high - low)) - cursor };
  if (!second || !cursorOf(figure)) return move(figure, near);
  const { hz } = await read(figure, near);
  choose({ family: "sidebands", spacing: Math.abs(hz - cursorOf(figure)).toPrecision(6) });
}

export async function showCursor(figure) {
  const turn = (figure.cursorTurn = (figure.cursorTurn ?? 0) + 1);
  const cursor = cursorOf(figure);
  const { lines = [], amplitude } = cursor ? await read(figure, { cursor }) : {};
  const plot = plotOf(figure);
  if (turn !== figure.cursorTurn || !plot.layout) return;
  figure.querySelector(".readout").replaceChildren(...(lines.length ? [table(lines, amplitude)] : []));
  const shapes = lines.map(({ x }, further) => {
    const line = { color: "#111", width: further ? 0.7 : 1.4, dash: further ? "dash" : "solid" };
    return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line, opacity: 0.7 };
  });
  if (shapes.length || plot.layout.shapes?.length) Plotly.relayout(plot, { shapes });
}

function table(lines, amplitude) {
  const made = document.createElement("table");
  made.className = "stacked";
  const head = made.createTHead().insertRow();
  for (const title of Object.values(COLUMNS)) head.appendChild(document.createElement("th")).textContent = title ?? amplitude;
  const body = made.createTBody();
  for (const line of lines) {
    const row = body.insertRow();
    for (const name of Object.keys(COLUMNS)) row.insertCell().textContent = line[name];
  }
  return made;
}
