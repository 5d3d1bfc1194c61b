// Showing what a write did, or why it was refused. All of it is put in as text.

const TOAST_MILLISECONDS = 12000;
const SIGNS = { "+": "added", "-": "removed", "…": "gap" };

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Backticks in the server's own sentences mark out a command.
function sentence(text) {
  const parts = text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element("p", {}, ...parts);
}

export function describeReport({ message, links = [], warnings = [] }) {
  const anchors = links.flatMap((link) => [" ", element("a", { href: link.address }, link.text)]);
  return [element("p", {}, message, ...anchors), ...warnings.map((warning) => sentence(`Note: ${warning}.`))];
}

function labelOf(field) {
  const label = field?.labels?.[0]?.firstChild?.textContent.trim();
  return label ? `${label.split(/[,(]/)[0].trim()}: ` : "";
}

export function describeRefusal(error, form) {
  const { for_forms: problems, difference } = error.refusal ?? {};
  if (!problems) return [sentence(error.message)];
  const parts = problems.map(({ field, message }) => sentence(labelOf(form?.elements.namedItem(field)) + message));
  if (!difference) return parts;
  parts.push(element("ul", {}, ...difference.notes.map((note) => element("li", {}, note))));
  const rows = difference.diff.map((row) => element("span", { className: SIGNS[row[0]] ?? "" }, row));
  if (rows.length) parts.push(element("pre", { className: "difference" }, ...rows));
  return parts;
}

// In a form, the notice goes above its buttons. Beside a lone button, one is made.
export function showNotice(form, parts) {
  let notice = form.querySelector("[role=alert]");
  if (!notice) {
    const place = form.closest("[data-item]") ?? form.closest(".actions") ?? form;
    document.querySelector("main .passing")?.remove();
    notice = element("div", { className: "notice fail passing" });
    notice.setAttribute("role", "alert");
    if (place.matches("[data-item]")) place.append(notice);
    else (place.closest(".heading") ?? place).after(notice);
  }
  notice.replaceChildren(...parts);
  notice.hidden = false;
  notice.scrollIntoView({ block: "nearest" });
}

export const clearToast = () => document.querySelector("#toast > :not(.stays)")?.remove();

// A toast takes the place of the one before, but one that `stays` is there until it is closed.
export function showToast(parts, { undo, stays } = {}) {
  const box = document.getElementById("toast");
  clearToast();
  const toast = element("div", { className: stays ? "stays" : "" }, element("div", {}, ...parts));
  if (undo) {
    const button = element("button", { onclick: () => (toast.remove(), undo()) }, "Undo");
    button.dataset.key = "u";
    toast.append(button);
  }
  if (stays) toast.append(element("button", { onclick: () => toast.remove() }, "Close"));
  else setTimeout(() => toast.remove(), TOAST_MILLISECONDS);
  box.append(toast);
}

export const toast = (message) => showToast([sentence(message)]);
