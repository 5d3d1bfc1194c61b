// Runs before the first paint, so that the theme does not flash and the key does not stay in the address bar.
{
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  const address = new URL(location.href);
  if (address.searchParams.has("key")) {
    // An old link still opens the page, by the cookie, and must not replace the key that works.
    if ("keyAccepted" in root.dataset) localStorage.apiKey = address.searchParams.get("key").trim();
    address.searchParams.delete("key");
    history.replaceState(null, "", address);
  }
}
