// Talking to the server. The cookie opens only pages; the API wants the key, which only this origin can read.

export async function send(method, address, body) {
  const headers = localStorage.apiKey ? { "X-API-Key": localStorage.apiKey } : {};
  try {
    return await fetch(address, { method, headers, body });
  } catch {
    throw new Error("The server does not answer. Is git cairn serve still running?");
  }
}

// Throws an error that names the cause, with the `problems` of a refusal.
export async function call(method, address, body) {
  const answer = await send(method, address, body);
  if (answer.ok) return answer;
  if (answer.status === 401) throw new Error("The key has changed. Open the link that git cairn serve printed.");
  const refusal = await answer.json().catch(() => ({ detail: answer.statusText }));
  throw Object.assign(new Error(refusal.detail), { problems: refusal.problems });
}

// Only for the server's own templates, in which all stored text is escaped.
export async function fetchPage(address) {
  const answer = await send("GET", address);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!answer.ok) throw new Error(page.querySelector("[role=alert]")?.textContent ?? answer.statusText);
  return page;
}
