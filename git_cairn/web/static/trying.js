// Sending a request from the API's reference, and saving an export.
import { call, send } from "./api.js";

const LONGEST_ANSWER = 100000;

export async function tryRoute(form) {
  const [method, template] = form.dataset.try.split(" ");
  const given = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const path = template.replace("{id}", encodeURIComponent(given.get("id")));
  if (path !== template) given.delete("id");
  const answer = await send(method, `${path}?${given}`, form.querySelector("textarea")?.value);
  const isJson = answer.headers.get("Content-Type") === "application/json";
  const text = isJson ? JSON.stringify(await answer.json(), null, 2) : await answer.text();
  const shown = form.querySelector("pre");
  shown.textContent = `${answer.status} ${answer.statusText}\n${text.slice(0, LONGEST_ANSWER)}`;
  shown.hidden = false;
}

export async function download(address) {
  const answer = await call("GET", address);
  const link = document.createElement("a");
  link.download = answer.headers.get("Content-Disposition").split('"')[1];
  link.href = URL.createObjectURL(await answer.blob());
  link.click();
}
