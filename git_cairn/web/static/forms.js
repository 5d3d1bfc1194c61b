// Forms that write. Their attributes: data-api, the route; data-done, what to say afterwards; data-then, the page to
// go to ({id} is the answer's); data-undo, the route that takes it back. A field with data-list is split at that text.
import { call } from "./api.js";
import { refresh, toast } from "./page.js";

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.valueAsNumber;
  const { list } = field.dataset;
  return list ? field.value.split(list).map((part) => part.trim()).filter(Boolean) : field.value;
}

function isEdited(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  const drawn = field.options ? (field.querySelector("[selected]") ?? field.options[0]).value : field.defaultValue;
  return field.value !== drawn;
}

// A revision sends only what was edited, so that it undoes nothing written since the page was drawn.
function fieldsOf(form, revising) {
  const isFilled = (field) => (field.type === "checkbox" ? field.checked : field.value !== "");
  const named = [...form.elements].filter((field) => field.name && !field.disabled);
  return Object.fromEntries(named.filter(revising ? isEdited : isFilled).map((field) => [field.name, valueOf(field)]));
}

function refuse(form, error) {
  const notice = form.querySelector("[role=alert]");
  if (!notice) return toast(error.message);
  notice.textContent = error.problems?.map((problem) => problem.message).join("\n") || error.message;
  notice.hidden = false;
  if (error.problems?.some((problem) => problem.message.includes("--redact"))) {
    form.querySelector("[data-for-secrets]").hidden = false;
  }
}

async function undo(route) {
  try {
    await call(...route.split(" "));
    toast("Undone");
    await refresh();
  } catch (error) {
    toast(error.message);
  }
}

export async function submit(form) {
  if (form.ariaBusy) return;
  const { api, done, then, undo: back } = form.dataset;
  const [method, address] = api.split(" ");
  const fields = fieldsOf(form, method === "PATCH");
  const request = method === "DELETE" ? [`${address}?${new URLSearchParams(fields)}`] : [address, JSON.stringify(fields)];
  form.ariaBusy = "true";
  try {
    const answer = await call(method, ...request);
    const result = await answer.json();
    const warnings = JSON.parse(answer.headers.get("X-Cairn-Warnings") ?? "[]");
    const message = [result.added === false ? "Nothing has changed" : done, ...warnings].join(". ");
    form.closest("dialog")?.close();
    if (then) {
      sessionStorage.toast = message;
      form.reset();
      location.assign(then.replace("{id}", encodeURIComponent(result.id)));
    } else {
      await refresh().catch(() => location.reload());
      toast(message, back && (() => undo(back)));
    }
  } catch (error) {
    refuse(form, error);
  } finally {
    form.ariaBusy = null;
  }
}
