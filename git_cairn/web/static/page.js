// Drawing the page again, and keeping the user's place in it.
import { fetchPage, send } from "./api.js";
import { restoreDrafts } from "./drafts.js";
import { findForm, keyOf } from "./fields.js";
import { drawChosen } from "./picker.js";

let composition = null;

export const items = () => [...document.querySelectorAll("main [data-item]")];

function focusTarget(item) {
  return item.hasAttribute("tabindex") ? item : (item.querySelector("summary, .cover, a.statement") ?? item.querySelector("a"));
}

export function focusItem(item) {
  if (!item) return;
  focusTarget(item).focus({ preventScroll: true, focusVisible: true });
  item.scrollIntoView({ block: "nearest" });
}

export function openDialog(dialog) {
  if (!dialog || dialog.open) return;
  dialog.showModal();
  dialog.querySelectorAll("[data-picker]").forEach(drawChosen);
}

// Replacing a field while an input method composes a word in it would lose the word.
export function watchComposition() {
  composition = new Promise((resolve) => addEventListener("compositionend", resolve, { once: true }));
}

// Returns a function that puts the focus back: in a field, at the caret; in a queue, on the item that is there now.
function noteFocus() {
  const { form, name, selectionStart, selectionEnd } = document.activeElement;
  const key = name && form?.dataset.api ? keyOf(form) : null;
  const place = items().indexOf(document.activeElement.closest("[data-item]"));
  return () => {
    const field = key && findForm(key)?.elements.namedItem(name);
    if (field?.checkVisibility()) {
      field.focus({ preventScroll: true });
      if (typeof selectionStart === "number") field.setSelectionRange(selectionStart, selectionEnd);
    } else if (!document.querySelector("dialog[open]")) {
      if (place >= 0) focusItem(items()[place] ?? items().at(-1));
      else document.getElementById("main").focus({ preventScroll: true });
    }
  };
}

export async function refresh() {
  const page = await fetchPage(location.href);
  await composition;
  const main = document.getElementById("main");
  const restoreFocus = noteFocus();
  const openId = main.querySelector("dialog[open]")?.id;
  main.replaceChildren(...page.getElementById("main").childNodes);
  restoreDrafts(main);
  if (openId) openDialog(document.getElementById(openId));
  restoreFocus();
  updateCounts();
}

export function updateCounts() {
  document.querySelectorAll("[data-count]").forEach(async (badge) => {
    const address = badge.dataset.count;
    badge.textContent = sessionStorage.getItem(address) ?? "";
    const answer = await send("GET", address).catch(() => null);
    if (!answer?.ok) return;
    badge.textContent = Number(await answer.text()) || "";
    sessionStorage.setItem(address, badge.textContent);
  });
}

// The pages are never cached, so Back loads one afresh. Its entry in the history remembers the place.
export function savePlace() {
  const item = items().indexOf(document.activeElement.closest("[data-item]"));
  history.replaceState({ top: scrollY, item }, "");
}

export function restorePlace() {
  const { top, item } = history.state ?? {};
  if (!top && !(item >= 0)) return;
  // Something must have the focus, or the search box would take it and scroll the page up.
  const focused = items()[item];
  (focused ? focusTarget(focused) : document.getElementById("main")).focus({ preventScroll: true });
  scrollTo(0, top);
}
