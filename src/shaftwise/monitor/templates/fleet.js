// The fleet page's buttons, which acknowledge an alarm or reset a machine.
import { here, refresh } from "./live.js";

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const answer = await fetch(here(form.getAttribute("action")), { method: "POST" }).catch(() => null);
  if (!answer?.ok) alert(answer ? await answer.text() : "The monitor does not answer, so nothing was changed.");
  form.reset();
  form.closest("details")?.removeAttribute("open");
  refresh();
});
