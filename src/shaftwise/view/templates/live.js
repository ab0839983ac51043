// Keeps the page up to date in place, so that the focus, the scroll and each plot stay as they are.
const REFRESH_MS = 2000;
const PATIENCE_MS = 60000;
// Without the user name and password, which fetch refuses in an address.
export const here = (path = location.pathname + location.search) => new URL(path, location.origin + location.pathname);

let latest = 0;
let shown = "";

export async function refresh() {
  const turn = ++latest;
  let answered = false;
  try {
    const answer = await fetch(here(), { signal: AbortSignal.timeout(PATIENCE_MS) });
    const text = await answer.text();
    if (turn !== latest) return;
    answered = answer.ok;
    if (answered && text !== shown) update(new DOMParser().parseFromString((shown = text), "text/html"));
  } catch {}
  document.getElementById("stale").hidden = answered;
}

function update(fresh) {
  const focused = document.activeElement;
  morph(document.querySelector("main"), fresh.querySelector("main"));
  // Moving an element takes the focus from it.
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  dispatchEvent(new Event("refreshed"));
}

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

// Makes `node` like `wanted`. Each child is reused for the next wanted one of its key.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if ("own" in node.dataset || node.isEqualNode(wanted)) return;
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const spare = Map.groupBy(node.childNodes, keyOf);
  const pairs = [...wanted.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  [...spare.values()].flat().forEach((child) => child.remove());
  let next = node.firstChild;
  for (const [old, child] of pairs) {
    if (old) morph(old, child);
    if (old && old === next) next = next.nextSibling;
    else node.insertBefore(old ?? child, next);
  }
}

setTimeout(async function again() {
  if (!("live" in document.querySelector("main").dataset)) return;
  if (!document.hidden) await refresh();
  setTimeout(again, REFRESH_MS);
}, REFRESH_MS / 4);
