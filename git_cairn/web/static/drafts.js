// Whatever is typed into a form that writes is kept in this tab's storage, until it is saved or cancelled.
// It is put back after a reload, and each time that the page is drawn again.
import { isEdited, isRevising, keyOf, namedFields } from "./fields.js";

const storageKey = (form) => `draft ${keyOf(form)}`;

export function saveDraft(form) {
  const edited = namedFields(form).filter(isEdited);
  if (!edited.length) return dropDraft(form);
  const draft = {
    values: Object.fromEntries(edited.map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value])),
    // An edit keeps the version that it began from, so that it overwrites nothing that came later.
    fixed: isRevising(form) ? form.dataset.fixed : null,
    openOn: form.closest("dialog")?.open ? location.pathname : null,
  };
  try {
    sessionStorage.setItem(storageKey(form), JSON.stringify(draft));
  } catch {
    // The storage is full. The text is still in the form.
  }
}

export function dropDraft(form) {
  sessionStorage.removeItem(storageKey(form));
}

// For when the user has been shown what changed, and may now save over it.
export function unpinDraft(form) {
  const draft = loadDraft(form);
  if (draft) sessionStorage.setItem(storageKey(form), JSON.stringify({ ...draft, fixed: null }));
}

function loadDraft(form) {
  return JSON.parse(sessionStorage.getItem(storageKey(form)));
}

// Returns the dialog that was open, if there was one.
export function restoreDrafts(root) {
  let dialog = null;
  for (const form of root.querySelectorAll("form[data-api]")) {
    const draft = loadDraft(form);
    if (!draft) continue;
    for (const field of namedFields(form).filter((field) => field.name in draft.values)) {
      field[field.type === "checkbox" ? "checked" : "value"] = draft.values[field.name];
      field.closest("[data-for-secrets]")?.removeAttribute("hidden");
    }
    if (draft.fixed) form.dataset.fixed = draft.fixed;
    if (draft.openOn === location.pathname) dialog = form.closest("dialog");
  }
  return dialog;
}
