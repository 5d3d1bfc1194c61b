// Fills the form from what the bookmarklet put in the fragment. Any site can open this page, so only a person saves.

export function fillCapture(form) {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  for (const name of ["text", "title", "source"]) form.elements[name].value = given.get(name) ?? "";
  const choice = document.getElementById("main-text");
  if (!given.get("html")) return;
  const { html, text } = form.elements;
  const tick = choice.querySelector("input");
  const choose = () => ([html.disabled, text.disabled] = [!tick.checked, tick.checked]);
  html.value = given.get("html");
  choice.hidden = false;
  tick.checked = true;
  tick.addEventListener("change", choose);
  choose();
}
