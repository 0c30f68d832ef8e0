// A hint above anything that scrolls sideways.
addEventListener("DOMContentLoaded", () => {
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const hint = target.previousElementSibling;
      hint.hidden = target.scrollWidth <= target.clientWidth + 1;
      target.tabIndex = hint.hidden ? -1 : 0;
    }
  });
  for (const box of document.querySelectorAll(".scrolls, div:has(> table.dataframe), .formula, .pst-scrollable-table-container, .highlight-text pre")) {
    box.before(Object.assign(document.createElement("div"), { className: "scroll-hint", textContent: "Scroll sideways for more →", hidden: true }));
    watcher.observe(box);
  }
});

// A browser shows a file on disk instead of saving it, and lets no page read it. So the build writes each source as a script too.
function saveSource(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a.btn-download-source-button");
  if (!link) return;
  event.preventDefault();
  document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
});
