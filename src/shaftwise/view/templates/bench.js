// Joins the controls, the keyboard and the figures of a machine's or a recording's page.
import { choose, open } from "./address.js";
import { cursorOf, dropCursor, hasCursor, pick, showCursor, stepCursor } from "./cursor.js";
import { placeOf, plotOf, show, zoom } from "./figures.js";
import { refresh } from "./live.js";

const figures = () => [...document.querySelectorAll(".figure")];
const control = (name) => document.querySelector(`[name="${name}"]`);
const showAll = () => figures().forEach(show);

addEventListener("chosen", ({ detail }) => {
  const names = Object.keys(detail);
  for (const name of names.filter(control)) control(name).value = detail[name] ?? "";
  showAll();
  if (names.some((name) => /_cursor$|^family$|^spacing$/.test(name))) figures().filter(hasCursor).forEach(showCursor);
  if (!names.every((name) => /_span$|_cursor$/.test(name))) refresh();
});
addEventListener("refreshed", showAll);
addEventListener("picked", ({ target, detail }) => hasCursor(target) && pick(target, detail));
addEventListener("drawn", ({ target, detail: { band } }) => {
  if (hasCursor(target)) showCursor(target);
  if (band) [control("band_low").placeholder, control("band_high").placeholder] = [band.low_hz, band.high_hz].map(Math.round);
});

addEventListener("submit", (event) => event.preventDefault());
addEventListener("change", ({ target: { name, value } }) => {
  // One edge of the band is typed, and the other stays where it is.
  const edges = name.startsWith("band_") && ["band_low", "band_high"].map((edge) => [edge, value && (control(edge).value || control(edge).placeholder)]);
  choose(edges ? Object.fromEntries(edges) : { [name]: value.trim() });
});

addEventListener("click", (event) => {
  const { target } = event;
  if (target.dataset.press) press(target.closest(".figure"), target.dataset.press);
  if (target.id === "analyse-usual") choose({ start: "", end: "" });
  if (target.id === "analyse-shown") {
    const [start, end] = plotOf(document.getElementById("figure-waveform")).layout.meta.span;
    choose({ start, end });
  }
  if ("carries" in target.dataset && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    open(new URL(target.href).searchParams.get("id"));
  }
});

addEventListener("keydown", (event) => {
  if (!event.target.matches(".plot") || event.ctrlKey || event.metaKey || event.altKey) return;
  const figure = event.target.closest(".figure");
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (hasCursor(figure) && step && !event.shiftKey) stepCursor(figure, step);
  else if (hasCursor(figure) && event.key === "Escape") dropCursor(figure);
  else if (!press(figure, event.key)) return;
  event.preventDefault();
});

// Whether the key is one that zooms or moves the figure.
function press(figure, key) {
  const plot = plotOf(figure);
  if (!plot.layout) return false;
  const { range } = plot.layout.xaxis;
  const cursor = placeOf(plot, cursorOf(figure));
  const moved = rangeAfter(key, range, cursor > range[0] && cursor < range[1] ? cursor : undefined);
  if (moved || key === "0") zoom(figure, moved);
  return Boolean(moved) || key === "0";
}

showAll();
