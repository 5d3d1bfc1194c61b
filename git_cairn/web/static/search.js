// Searching as you type. One request is in flight at a time, and the last one is for what the form says now.
import { fetchPage } from "./api.js";
import { focusItem, items, toast } from "./page.js";

export function watchSearch(form) {
  const results = document.getElementById("results");
  let wanted = null;
  let running = null;

  async function catchUp() {
    while (wanted !== null) {
      const query = wanted;
      wanted = null;
      try {
        results.replaceChildren(...(await fetchPage(`/results${query}`)).body.childNodes);
        document.getElementById("found").textContent = results.querySelector("h2").textContent;
        if (wanted === null) history.replaceState(null, "", `/${query}`);
      } catch (error) {
        toast(error.message);
      }
    }
    running = results.ariaBusy = null;
  }

  function show(query) {
    wanted = query;
    results.ariaBusy = "true";
    return (running ??= catchUp());
  }

  function search() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
    return show(query && `?${query}`);
  }

  form.addEventListener("input", search);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await search();
    focusItem(items()[0]);
  });
  results.addEventListener("click", async (event) => {
    const more = event.target.closest("[data-more]");
    if (!more) return;
    event.preventDefault();
    const shown = items().length;
    await show(more.search);
    focusItem(items()[shown]);
  });
}
