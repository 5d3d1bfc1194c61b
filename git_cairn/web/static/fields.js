// Reading a form. A field with data-list is split at that text, and one with data-with is sent along with that other field.

export const namedFields = (form) => [...form.elements].filter((field) => field.name);

export const isRevising = (form) => form.dataset.api.startsWith("PATCH");

// The same form has the same key each time that the page is drawn.
export const keyOf = (form) => `${form.dataset.api} ${form.closest("dialog")?.id ?? ""}`;

export const findForm = (key) => [...document.querySelectorAll("form[data-api]")].find((form) => keyOf(form) === key);

export function splitList(field) {
  return field.value.split(field.dataset.list).map((part) => part.trim()).filter(Boolean);
}

export function isEdited(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  const drawn = field.options ? (field.querySelector("[selected]") ?? field.options[0]).value : field.defaultValue;
  return field.value !== drawn;
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.valueAsNumber;
  return field.dataset.list ? splitList(field) : field.value;
}

function isFilled(field) {
  return field.type === "checkbox" ? field.checked : field.value !== "";
}

// A revision sends only what was edited, so that what the form cannot show stays as it is.
export function readFields(form) {
  const enabled = namedFields(form).filter((field) => !field.disabled);
  let sent = enabled.filter(isFilled);
  if (isRevising(form)) {
    const edited = enabled.filter(isEdited);
    const companions = edited.flatMap((field) => field.dataset.with?.split(" ") ?? []);
    sent = [...edited, ...sent.filter((field) => companions.includes(field.name))];
  }
  return Object.fromEntries(sent.map((field) => [field.name, valueOf(field)]));
}
