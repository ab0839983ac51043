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
