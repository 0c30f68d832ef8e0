// What the theme lacks: a hint under anything that scrolls sideways.
addEventListener("DOMContentLoaded", () => {
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const hint = target.previousElementSibling;
      hint.hidden = target.scrollWidth <= target.clientWidth + 1;
      target.tabIndex = hint.hidden ? -1 : 0;
    }
  });
  for (const box of document.querySelectorAll(".scrolls, .formula, .pst-scrollable-table-container")) {
    box.before(Object.assign(document.createElement("div"), { className: "scroll-hint", textContent: "Scroll sideways for more →", hidden: true }));
    watcher.observe(box);
  }
});
