// Choosing what a memory is related to. The choice is kept in a hidden field, as the API takes it.
import { fetchPage } from "./api.js";
import { splitList } from "./fields.js";
import { toast } from "./messages.js";

const fieldOf = (picker) => picker.querySelector("[name=relates]");

// Of several requests for one list, only the last is shown.
async function fill(list, address) {
  list.dataset.address = address;
  try {
    const rows = address ? (await fetchPage(address)).body.childNodes : [];
    if (list.dataset.address === address) list.replaceChildren(...rows);
  } catch (error) {
    toast(error.message);
  }
}

export function drawChosen(picker) {
  const query = new URLSearchParams(splitList(fieldOf(picker)).map((relation) => ["relates", relation]));
  return fill(picker.querySelector(".chosen"), query.size ? `/picker/chosen?${query}` : "");
}

function setChosen(picker, relations) {
  const field = fieldOf(picker);
  field.value = [...new Set(relations)].join(",");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function readRows(picker) {
  return [...picker.querySelectorAll(".chosen > li")].map((row) => `${row.querySelector("select").value}:${row.dataset.id}`);
}

function choose(picker, id) {
  setChosen(picker, [...splitList(fieldOf(picker)), `related:${id}`]);
  const search = picker.querySelector("[type=search]");
  search.value = "";
  search.focus();
  fill(picker.querySelector(".choices"), "");
  drawChosen(picker);
}

export function onPickerEvent(event) {
  const { target, type } = event;
  const picker = target.closest?.("[data-picker]");
  if (!picker) return;
  if (type === "input" && target.type === "search") {
    const query = new URLSearchParams({ q: target.value, besides: picker.dataset.picker });
    fill(picker.querySelector(".choices"), target.value.trim() ? `/picker?${query}` : "");
  } else if (type === "input" && target.matches("select")) {
    setChosen(picker, readRows(picker));
  } else if (type === "click" && target.closest(".choices button")) {
    choose(picker, target.closest("button").dataset.id);
  } else if (type === "click" && target.closest(".chosen button")) {
    target.closest("li").remove();
    setChosen(picker, readRows(picker));
  } else if (type === "keydown" && target.type === "search" && !event.ctrlKey && !event.metaKey) {
    // Enter would otherwise save the form.
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    picker.querySelector(".choices button")?.focus();
  }
}
