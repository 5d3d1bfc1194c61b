// Events are handled on the document, since a refresh replaces what is in it.
import { fillCapture } from "./capture.js";
import { submit } from "./forms.js";
import { onKey } from "./keyboard.js";
import { countStale, toast } from "./page.js";
import { watchSearch } from "./search.js";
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

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, #bookmarklet");
  if (!control) return;
  if (control.dataset.opens) document.getElementById(control.dataset.opens).showModal();
  else if ("closes" in control.dataset) control.closest("dialog").close();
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
  (form.dataset.api ? submit(form) : tryRoute(form)).catch(complain);
});

// The map and the tidying queue can take seconds in a large store.
addEventListener("click", (event) => {
  const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (!(opensHere && event.target.closest("[data-go]"))) return;
  const timer = setTimeout(() => toast("Working it out…"), 700);
  addEventListener("pagehide", () => clearTimeout(timer), { once: true });
});

document.addEventListener("change", (event) => event.target.closest("form[data-live]")?.submit());
document.addEventListener("keydown", onKey);

document.querySelectorAll("#search").forEach(watchSearch);
document.querySelectorAll("#capture").forEach(fillCapture);
if (sessionStorage.toast) toast(sessionStorage.toast);
delete sessionStorage.toast;
countStale();
