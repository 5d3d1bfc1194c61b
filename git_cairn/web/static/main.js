// Events are handled on the document, since a refresh replaces what is in it.
import { fillCapture } from "./capture.js";
import { dropDraft, restoreDrafts, saveDraft } from "./drafts.js";
import { hasUnsent, showReport, submit } from "./forms.js";
import { onKey } from "./keyboard.js";
import { toast } from "./messages.js";
import { openDialog, refresh, restorePlace, savePlace, updateCounts, watchComposition } from "./page.js";
import { onPickerEvent } from "./picker.js";
import { watchClick } from "./pointer.js";
import { onSearchEvent } from "./search.js";
import { download, tryRoute } from "./trying.js";

const complain = (error) => toast(error.message);

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}

function toggle(button) {
  const part = document.getElementById(button.getAttribute("aria-controls"));
  button.ariaExpanded = String(part.hidden);
  part.hidden = !part.hidden;
}

// Cancel discards what was typed. Closing with Esc keeps it.
function cancel(form) {
  const hadOldVersion = form.dataset.api.startsWith("PATCH");
  form.reset();
  form.querySelector("[role=alert]").hidden = true;
  dropDraft(form);
  form.closest("dialog").close();
  if (hadOldVersion) refresh().catch(complain);
}

function keepDraft({ target }) {
  const form = target.matches?.("dialog") ? target.querySelector("form") : target.form;
  if (form?.dataset.api) saveDraft(form);
}

addEventListener("click", watchClick, { capture: true });
document.addEventListener("click", (event) => {
  if (event.target.closest("a[href]")) savePlace();
  const control = event.target.closest("button, #bookmarklet");
  if (!control) return;
  if (control.dataset.opens) openDialog(document.getElementById(control.dataset.opens));
  else if ("closes" in control.dataset) cancel(control.form);
  else if (control.dataset.download) download(control.dataset.download).catch(complain);
  else if (control.ariaExpanded) toggle(control);
  else if (control.id === "theme") switchTheme();
  else if (control.id === "bookmarklet") {
    event.preventDefault();
    toast("Drag it to your bookmarks bar, then click it there on any page.");
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form.dataset.api || form.dataset.try)) return;
  event.preventDefault();
  if (form.dataset.api) submit(form);
  else tryRoute(form).catch(complain);
});

// The map and the tidying queue can take seconds in a large store.
addEventListener("click", (event) => {
  const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (!(opensHere && event.target.closest("[data-go]"))) return;
  const timer = setTimeout(() => toast("Working it out…"), 700);
  addEventListener("pagehide", () => clearTimeout(timer), { once: true });
});

for (const type of ["input", "click", "keydown"]) document.addEventListener(type, onPickerEvent);
for (const type of ["input", "click", "submit"]) document.addEventListener(type, onSearchEvent);
document.addEventListener("input", keepDraft);
document.addEventListener("close", keepDraft, { capture: true });
document.addEventListener("change", (event) => event.target.closest("form[data-live]")?.submit());
document.addEventListener("compositionstart", watchComposition);
document.addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => (hasUnsent() ? event.preventDefault() : savePlace()));
// A browser that kept the page whole for Back would show it as it was, with its controls as they were left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

restorePlace();
openDialog(restoreDrafts(document));
document.querySelectorAll("#capture").forEach(fillCapture);
if (sessionStorage.report) showReport(JSON.parse(sessionStorage.report));
delete sessionStorage.report;
updateCounts();
document.documentElement.dataset.ready = "";
