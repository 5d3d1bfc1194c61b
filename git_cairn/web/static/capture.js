// Fills the form from what the bookmarklet put in the fragment. Any site can open this page, so only a person saves.
import { saveDraft } from "./drafts.js";

export function fillCapture(form) {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  // After a reload there is no fragment, and the draft has filled the form.
  if (given.size) {
    for (const name of ["text", "title", "source", "html"]) form.elements[name].value = given.get(name) ?? "";
    saveDraft(form);
  }
  const { html, text } = form.elements;
  if (!html.value) return;
  const choice = document.getElementById("main-text");
  const tick = choice.querySelector("input");
  const choose = () => {
    [html.disabled, text.disabled] = [!tick.checked, tick.checked];
    sessionStorage.wantsWholeText = tick.checked ? "" : "yes";
  };
  choice.hidden = false;
  tick.checked = given.size > 0 || !sessionStorage.wantsWholeText;
  tick.addEventListener("change", choose);
  choose();
}
