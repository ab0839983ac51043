// Each figure is drawn by the server for the span that is shown, so that a zoom brings the true values.
import { ask, choose, chosen, open, query } from "./address.js";

// A figure that needs few of the choices is not fetched again for the others.
const NEEDS = { trend: ["id", "level"], waveform: ["id", "over"] };
const OF_THE_PAGE = /_span$|_cursor$|^(family|spacing|level)$/;
const SHAPES = { band: { shapePosition: true } };
const FINGER = matchMedia("(pointer: coarse)").matches;

export const plotOf = (figure) => figure.querySelector(".plot");
// The waterfall has the spectrum's span.
const spanName = ({ dataset }) => `${dataset.plot === "waterfall" ? "spectrum" : dataset.plot}_span`;
const isLog = (plot) => plot.layout.xaxis.type === "log";
// Between a place on a plot's axis, and its Hz or seconds.
export const valueAt = (plot, place) => (isLog(plot) ? 10 ** place : place) / plot.layout.meta.per_unit;
export const placeOf = (plot, value) => (isLog(plot) ? Math.log10 : Number)(value * plot.layout.meta.per_unit);

export function request(figure) {
  const all = chosen();
  const needed = (name) => NEEDS[figure.dataset.plot]?.includes(name) ?? !OF_THE_PAGE.test(name);
  const [low, high] = all[spanName(figure)]?.split(",") ?? [];
  const values = Object.fromEntries(Object.entries(all).filter(([name]) => needed(name)));
  const channel = document.querySelector("[name=channel]")?.value;
  return { ...values, id: figure.dataset.visit ?? all.id, marked: !figure.dataset.visit, channel, low, high };
}

export function zoom(figure, range) {
  const ends = range?.map((place) => Number(valueAt(plotOf(figure), place).toPrecision(10)));
  choose({ [spanName(figure)]: ends?.join(",") });
}

export async function show(figure) {
  const values = request(figure);
  const key = (figure.asked = `${query(values)} ${document.querySelector("main").dataset.version}`);
  if (key === figure.shown) return;
  figure.shown = key;
  figure.ariaBusy = true;
  const { data, layout, error } = await ask(`api/plots/${figure.dataset.plot}`, values);
  if (key !== figure.asked) return;
  figure.classList.toggle("failed", Boolean(error));
  figure.querySelector(".notes").textContent = error ?? layout.meta.notes.join(" ");
  if (!error) await draw(figure, data, layout);
  figure.ariaBusy = false;
}

async function draw(figure, data, layout) {
  const plot = plotOf(figure);
  const first = !plot.layout;
  const kind = figure.dataset.plot;
  // A finger scrolls the page, and zooms with the buttons. The trend keeps its own zoom, and all keep hidden lines.
  Object.assign(layout, FINGER && { dragmode: false }, kind === "trend" && { uirevision: 1 });
  layout.legend.uirevision = 1;
  data.forEach((trace, place) => (trace.uid = `t${place}`));
  fitHeight(plot, data, layout);
  const doubleClick = kind === "trend" ? "autosize" : false;
  await Plotly.react(plot, data, layout, { responsive: true, displayModeBar: false, doubleClick, edits: SHAPES[kind] ?? {} });
  const title = figure.querySelector("h3");
  if (title) title.textContent = layout.meta.title;
  if (first) listen(figure, plot);
  figure.dispatchEvent(new CustomEvent("drawn", { bubbles: true, detail: layout.meta }));
}

function listen(figure, plot) {
  plot.on("plotly_click", ({ points: [point], event }) => {
    const visit = figure.dataset.plot === "trend" ? point.customdata : point.data.meta?.visit;
    if (visit !== undefined) open(visit);
    else figure.dispatchEvent(new CustomEvent("picked", { bubbles: true, detail: { x: point.x, second: event.shiftKey } }));
  });
  if (figure.dataset.plot === "trend") return;
  plot.addEventListener("dblclick", () => zoom(figure));
  plot.on("plotly_relayout", (changes) => {
    if ("xaxis.range[0]" in changes || "xaxis.range[1]" in changes) zoom(figure, plot.layout.xaxis.range);
    if (Object.keys(changes).some((name) => name.startsWith("shapes[0]."))) {
      const { x0, x1 } = plot.layout.shapes[0];
      const [low, high] = [Math.max(Math.min(x0, x1), 0), Math.min(Math.max(x0, x1), plot.layout.meta.span[1])];
      choose({ band_low: Math.ceil(low), band_high: Math.floor(high) });
    }
  });
}
