// The parts of the frame that change while a page is open.
import { fetchPage, send } from "./api.js";

const TOAST_MILLISECONDS = 8000;
let toastTimer;

export const items = () => [...document.querySelectorAll("main [data-item]")];

export function focusItem(item) {
  if (!item) return;
  const target = item.hasAttribute("tabindex") ? item : (item.querySelector("summary") ?? item.querySelector("a"));
  target.focus({ preventScroll: true, focusVisible: true });
  item.scrollIntoView({ block: "nearest" });
}

export function toast(message, undo) {
  const box = document.getElementById("toast");
  box.textContent = message;
  if (undo) {
    const button = Object.assign(document.createElement("button"), { textContent: "Undo", onclick: undo });
    button.dataset.key = "u";
    box.append(button);
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), TOAST_MILLISECONDS);
}

// Draws the page again, and leaves the focus where it was: in a queue, that is on the next item.
export async function refresh() {
  const { id } = document.activeElement;
  const place = items().indexOf(document.activeElement.closest("[data-item]"));
  const page = await fetchPage(location.href);
  document.getElementById("main").replaceChildren(...page.getElementById("main").childNodes);
  if (place >= 0) focusItem(items()[place] ?? items().at(-1));
  else document.getElementById(id || "main")?.focus({ preventScroll: true });
  countStale();
}

export async function countStale() {
  const badge = document.getElementById("stale-count");
  if (!badge) return;
  badge.textContent = sessionStorage.stale ?? "";
  const answer = await send("GET", "/stale/count").catch(() => null);
  if (answer?.ok) badge.textContent = sessionStorage.stale = Number(await answer.text()) || "";
}
