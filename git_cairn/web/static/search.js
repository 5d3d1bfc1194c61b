// Searching as you type. One request is in flight at a time, and the last one is for what the form says now.
import { fetchPage } from "./api.js";
import { splitList } from "./fields.js";
import { toast } from "./messages.js";
import { focusItem, items } from "./page.js";

let wanted = null;
let running = null;

const results = () => document.getElementById("results");

async function catchUp() {
  while (wanted !== null) {
    const query = wanted;
    wanted = null;
    try {
      const page = await fetchPage(`/results${query}`);
      results().replaceChildren(...page.body.childNodes);
      document.getElementById("found").textContent = results().querySelector("h2").textContent;
    } catch (error) {
      toast(error.message);
    }
  }
  running = results().ariaBusy = null;
}

function show(query) {
  // The address holds the search at once, since a result may be opened before the next ones come.
  history.replaceState(null, "", `/${query}`);
  wanted = query;
  results().ariaBusy = "true";
  return (running ??= catchUp());
}

function readQuery(form) {
  const pairs = [...new FormData(form)].filter(([name, value]) => value && name !== "tag");
  const tags = splitList(form.elements.tag).map((tag) => ["tag", tag]);
  const query = new URLSearchParams([...pairs, ...tags]).toString();
  return query && `?${query}`;
}

export async function onSearchEvent(event) {
  const { target, type } = event;
  const form = target.closest?.("#search");
  if (form && type === "input") {
    // Every link on the page keeps to the branch, so the whole page is loaded for another.
    if (target.name === "at") location.replace(`/${readQuery(form)}`);
    else show(readQuery(form));
  } else if (form && type === "submit") {
    event.preventDefault();
    await show(readQuery(form));
    focusItem(items()[0]);
  } else if (type === "click" && target.closest?.("[data-more]")) {
    event.preventDefault();
    const shown = items().length;
    await show(target.closest("[data-more]").search);
    focusItem(items()[shown]);
  }
}
