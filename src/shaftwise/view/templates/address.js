// The user's choices. They stand in the page's address and nowhere else, so that it can be shared.
import { here } from "./live.js";

export const chosen = () => Object.fromEntries(new URLSearchParams(location.search));

export function query(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));
}

// An empty value takes a choice back.
export function choose(values) {
  history.replaceState(null, "", `?${query({ ...chosen(), ...values })}`);
  dispatchEvent(new CustomEvent("chosen", { detail: values }));
}

export async function ask(path, values) {
  try {
    const answer = await fetch(here(`${path}?${query(values)}`));
    return answer.ok ? await answer.json() : { error: await answer.text() };
  } catch {
    return { error: "Shaftwise does not answer." };
  }
}

// Opens another recording, to be seen in the same way. What is of this one's time alone is left behind.
export function open(id) {
  const { name, start, end, waveform_span, ...kept } = chosen();
  location.assign(here(`recording?${query({ ...kept, id, over: kept.over === `${id}` ? "" : kept.over })}`));
}
