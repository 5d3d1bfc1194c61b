// Shortcuts. A button names its own with data-key, and a page with data-go.
import { focusItem, items } from "./page.js";

let going = false;

function step(by) {
  const all = items();
  const place = all.indexOf(document.activeElement.closest("[data-item]"));
  if (place === 0 && by < 0) document.querySelector(".query input")?.focus();
  else focusItem(all[place < 0 ? 0 : place + by]);
}

// A button inside an item answers only while that item has the focus.
function buttonFor(key) {
  const item = document.activeElement.closest("[data-item]");
  const fits = (button) => button.dataset.key === key && [item, null].includes(button.closest("[data-item]"));
  return [...document.querySelectorAll("[data-key]")].find(fits);
}

function inField({ key, target, ctrlKey, metaKey }) {
  if (key === "Enter" && (ctrlKey || metaKey)) return () => target.form.requestSubmit();
  if (key === "ArrowDown" && target.closest(".query")) return () => step(1);
  if (key === "Escape" && !target.closest("dialog")) return () => target.blur();
}

function onPage({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
  const wasGoing = going;
  going = key === "g";
  if (wasGoing) return () => [...document.querySelectorAll("[data-go]")].find((link) => link.dataset.go === key)?.click();
  const inRows = target.closest(".row");
  if (key === "j" || (key === "ArrowDown" && inRows)) return () => step(1);
  if (key === "k" || (key === "ArrowUp" && inRows)) return () => step(-1);
  if (key === "Enter" && target.matches("[data-item]")) return () => (target.querySelector("a.statement") ?? target.querySelector("a"))?.click();
  if (key === "/") {
    const query = document.querySelector(".query input");
    return () => (query ? (query.focus(), query.select()) : location.assign("/"));
  }
  // A key that is held down must not confirm a whole queue.
  const button = !repeat && buttonFor(key);
  return button && (() => button.click());
}

export function onKey(event) {
  if (event.isComposing) return;
  const act = event.target.matches("input, textarea, select") ? inField(event) : onPage(event);
  if (!act) return;
  event.preventDefault();
  act();
}
