// Forms that write. Their attributes:
//   data-api    the method and the route
//   data-fixed  JSON that is always sent, such as the version that the page shows
//   data-then   the page to go to afterwards, in which {id} is the answer's
//   data-quick  it empties at once, so that the next entry can be typed while this one is sent
import { write } from "./api.js";
import { dropDraft, saveDraft, unpinDraft } from "./drafts.js";
import { findForm, isEdited, isRevising, keyOf, namedFields, readFields } from "./fields.js";
import { clearToast, describeRefusal, describeReport, element, showNotice, showToast } from "./messages.js";
import { refresh } from "./page.js";
import { guardPointer } from "./pointer.js";

// Writes go one at a time and in order, each after the page was drawn again for the one before.
let queue = Promise.resolve();
let unsent = 0;

export const hasUnsent = () => unsent > 0;

function enqueue(job) {
  // Its Undo is for the write before, and would be taken for this one's.
  clearToast();
  queue = queue.then(job).catch((error) => showToast(describeRefusal(error), { stays: true }));
  guardPointer(queue);
  return queue;
}

export function showReport(report) {
  const undo = report.undo?.length ? () => enqueue(() => takeBack(report)) : null;
  showToast(describeReport(report), { undo, stays: report.warnings?.length > 0 });
}

async function takeBack(report) {
  try {
    for (const { method, path, body } of report.undo) await write(method, path, body);
  } finally {
    await refresh().catch(() => {});
  }
  showReport({ message: `Undone (${report.message})` });
}

export function submit(form) {
  if (form.ariaBusy) return;
  const key = keyOf(form);
  const fields = readFields(form);
  const { fixed } = form.dataset;
  const isQuick = "quick" in form.dataset;
  if (isQuick) {
    form.elements.text.value = "";
    if (form.elements.redact) form.elements.redact.checked = false;
    saveDraft(form);
  } else {
    form.ariaBusy = "true";
  }
  unsent += 1;
  enqueue(async () => {
    // The page may have been drawn again meanwhile. A quick entry follows what is on it now.
    const current = (form.isConnected ? form : findForm(key)) ?? form;
    const [method, path] = form.dataset.api.split(" ");
    const body = { ...fields, ...JSON.parse(isQuick ? current.dataset.fixed : fixed) };
    try {
      const { result, report } = await write(method, path, body).finally(() => (unsent -= 1));
      await finish(current, result, report);
    } catch (error) {
      await refuse(current, fields, error);
    } finally {
      form.ariaBusy = null;
    }
  });
}

async function finish(form, result, report) {
  const isQuick = "quick" in form.dataset;
  const hasTyping = namedFields(form).some(isEdited);
  if (!report.changed && hasTyping && !isQuick && !isRevising(form)) return showNotice(form, describeReport(report));
  if (!isQuick) {
    form.reset();
    dropDraft(form);
    form.closest("dialog")?.close();
  }
  if (form.dataset.then && report.changed) {
    sessionStorage.report = JSON.stringify(report);
    return location.assign(form.dataset.then.replace("{id}", encodeURIComponent(result.id)));
  }
  await refresh().catch(() => {});
  showReport(report);
}

async function refuse(sent, fields, error) {
  let form = sent;
  if (error.refusal?.difference) {
    // The page is drawn as things are now, so that trying again acts on what is then in view.
    unpinDraft(sent);
    await refresh().catch(() => {});
    form = sent.isConnected ? sent : findForm(keyOf(sent));
  }
  const parts = describeRefusal(error, form);
  const isQuick = "quick" in sent.dataset;
  if (!form || (isQuick && form.elements.text.value)) {
    // There is no field to leave the text in, so the message keeps it.
    if (fields.text) parts.push(element("p", { className: "typed" }, `Not saved: ${fields.text}`));
    return showToast(parts, { stays: true });
  }
  if (error.refusal?.difference) parts.push(element("p", {}, "The page shows that now. If you still mean it, do it again."));
  if (isQuick) {
    form.elements.text.value = fields.text;
    saveDraft(form);
  }
  if (error.refusal?.problems?.some((problem) => problem.rule === "secret")) {
    form.querySelector("[data-for-secrets]")?.removeAttribute("hidden");
  }
  showNotice(form, parts);
}
