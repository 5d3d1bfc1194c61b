// Runs in somebody else's page, whose policy may forbid a request. So it opens our page, with the text in the fragment.
// Its lines are joined into one, so a comment must have a line to itself.
(() => {
  const longest = 900000;
  const selection = String(getSelection()).trim();
  const given = new URLSearchParams({ source: location.href.slice(0, 1000), text: selection || document.body.innerText });
  if (!selection) {
    const page = document.documentElement.cloneNode(true);
    page.querySelectorAll("script, style, link, svg, img, iframe, template, input, textarea").forEach((one) => one.remove());
    given.set("title", document.title.slice(0, 200));
    given.set("html", page.outerHTML);
  }
  if (String(given).length > longest) given.delete("html");
  if (String(given).length > longest) alert("This is too long to capture. Select a part of it.");
  else open(`${CAIRN_ORIGIN}/capture#${given}`, "_blank", "noopener,width=720,height=720");
})();
