// Talking to the server. The cookie opens only pages; the API wants the key, which only this origin can read.

const KEY_CHANGED = "The key has changed. Open the link that git cairn serve printed, then try again here.";

export async function send(method, address, body) {
  const headers = localStorage.apiKey ? { "X-API-Key": localStorage.apiKey } : {};
  try {
    return await fetch(address, { method, headers, body });
  } catch {
    throw new Error("The server does not answer. Is git cairn serve still running?");
  }
}

// Throws an error that names the cause. That of a refusal has the server's whole answer as `refusal`.
export async function call(method, address, body) {
  const answer = await send(method, address, body);
  if (answer.ok) return answer;
  if (answer.status === 401) throw new Error(KEY_CHANGED);
  const refusal = await answer.json().catch(() => ({}));
  const message = refusal.for_forms?.map((problem) => problem.message).join(" ") ?? answer.statusText;
  throw Object.assign(new Error(message), { refusal });
}

// Returns the answer's JSON, and the server's report of what the write did.
export async function write(method, path, fields) {
  const answer =
    method === "DELETE"
      ? await call(method, `${path}?${new URLSearchParams(fields)}`)
      : await call(method, path, JSON.stringify(fields));
  const report = JSON.parse(answer.headers.get("X-Cairn-Report"));
  report.warnings = JSON.parse(answer.headers.get("X-Cairn-Warnings") ?? "[]");
  return { result: await answer.json(), report };
}

// Only for the server's own templates, in which all stored text is escaped.
export async function fetchPage(address) {
  const answer = await send("GET", address);
  if (answer.status === 401) throw new Error(KEY_CHANGED);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!answer.ok) throw new Error(page.querySelector("[role=alert]")?.textContent ?? answer.statusText);
  return page;
}
