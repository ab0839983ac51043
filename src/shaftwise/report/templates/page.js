// In CSS pixels, what fits on both A4 and letter paper. Two plots and a machine's findings share one page.
const PAPER = { width: 660, height: 310 };
const plots = [...document.querySelectorAll(".plot")];

function draw(plot, size = {}) {
  watcher.unobserve(plot);
  plot.figure ??= JSON.parse(plot.firstElementChild.textContent);
  const layout = { ...structuredClone(plot.figure.layout), ...size };
  fitHeight(plot, plot.figure.data, layout);
  Plotly.newPlot(plot, plot.figure.data, layout, {
    responsive: !size.width,
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
}

// A plot is drawn when it comes near the screen, so a page of hundreds opens at once.
const watcher = new IntersectionObserver(
  (seen) => seen.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "2000px" },
);
plots.forEach((plot) => watcher.observe(plot));

// These are the ones that page.css prints.
const printed = () => plots.filter((plot) => !plot.matches(".unprinted *, .sheet .evidence ~ .evidence *, .sheet .plot:nth-child(n + 3)"));
addEventListener("beforeprint", () =>
  printed().forEach((plot) => draw(plot, plot.closest(".sheet") ? PAPER : { width: PAPER.width })),
);
addEventListener("afterprint", () => printed().forEach((plot) => draw(plot)));

addEventListener("keydown", (event) => {
  const plot = event.target;
  if (!plot.layout || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "0") return draw(plot);
  const range = rangeAfter(event.key, plot.layout.xaxis.range);
  if (!range) return;
  event.preventDefault();
  Plotly.relayout(plot, { "xaxis.range": range });
});
