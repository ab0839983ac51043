// What the plots of the reports and of the workbench share.

// Gives the plot its height. On a phone each entry of the legend has a row, which must not be taken from the curve.
function fitHeight(plot, data, layout) {
  const [NARROW, ROW] = [520, 19];
  const entries = data.filter((trace) => trace.name && trace.showlegend !== false && layout.showlegend !== false).length;
  if (!layout.width && plot.clientWidth < NARROW) layout.height += ROW * Math.max(entries - 2, 0);
  plot.style.height = `${layout.height}px`;
}

// The range that an axis takes after a key press, or nothing for another key. A zoom closes in on `centre`.
function rangeAfter(key, [low, high], centre = (low + high) / 2) {
  const ZOOM = 2;
  const step = (high - low) / 4;
  const zoomed = (share) => [centre - (centre - low) * share, centre + (high - centre) * share];
  if (key === "+" || key === "=") return zoomed(1 / ZOOM);
  if (key === "-") return zoomed(ZOOM);
  if (key === "<" || key === "ArrowLeft") return [low - step, high - step];
  if (key === ">" || key === "ArrowRight") return [low + step, high + step];
}
