// The search page, in place of Sphinx's. The build writes searchtext.js, which calls `showSearch` with the book's text.
function startSearch() {
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("search-results")?.append(Object.assign(document.createElement("script"), { src: "searchtext.js" }));
  });
}

function showSearch({ pages, terms }) {
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const stem = (word) => word.replace(/(?<=.{4})(ies|ing|ed|es|e|s|y)$/, "");
  const stems = (text) => wordsOf(text).map(stem);

  function search(query) {
    // A word of three letters or more also finds the longer words that start with it.
    const patterns = stems(query).map((word) => `(?<![\\p{L}\\p{N}])${word}${word.length > 2 ? "\\p{L}*" : "(?![\\p{L}\\p{N}])"}`);
    const phrase = new RegExp(patterns.join("[^\\p{L}\\p{N}]{1,3}"), "giu");
    const each = patterns.map((pattern) => new RegExp(pattern, "giu"));
    const hits = (pattern, text) => text.match(pattern)?.length ?? 0;
    const term = terms.find(({ names }) => names.some((name) => stems(name).join() === stems(query).join()));

    function score({ title, prose, code }) {
      const text = `${prose} ${code}`;
      if (!each.every((word) => hits(word, `${title} ${text}`))) return 0;
      return 0.1 + Math.log2(1 + hits(phrase, text)) + 3 * hits(phrase, title);
    }

    function snippet(text) {
      const pattern = hits(phrase, text) ? phrase : new RegExp(patterns.join("|"), "giu");
      const start = text.lastIndexOf(" ", Math.max(0, text.search(pattern) - 90)) + 1;
      const end = `${text} `.indexOf(" ", Math.min(text.length, start + 240));
      const shown = `${start ? "… " : ""}${text.slice(start, end)}${end < text.length ? " …" : ""}`;
      return shown.split(new RegExp(`(${pattern.source})`, "iu")).map((part, at) => (at % 2 ? element("mark", {}, part) : part));
    }

    const about = ({ title, prose, code }) => (prose && each.some((word) => hits(word, `${title} ${prose}`)) ? prose : code || prose);
    const result = (href, title, text) => element("li", {}, element("a", { href }, title), element("p", { className: "context" }, ...snippet(text)));
    const found = pages
      .map(({ name, sections }) => {
        const scores = sections.map(score);
        const total = scores.reduce((sum, one) => sum + one) * (name.startsWith("notebooks/") ? 2 : 1);
        return { name, top: sections[0], best: sections[scores.indexOf(Math.max(...scores))], total, teaches: name === term?.chapter };
      })
      .filter(({ total, teaches }) => total || teaches)
      .sort((a, b) => b.teaches - a.teaches || b.total - a.total);
    const results = found.map(({ name, top, best }) => result(`${name}.html#${best.anchor}`, best === top ? top.title : `${top.title} › ${best.title}`, about(best)));
    // The chapter that teaches a term comes first, and then its definition.
    const defined = term ? [term] : terms.filter(({ names }) => hits(phrase, names.join(", ")));
    results.splice(1, 0, ...defined.slice(0, 3).map(({ names, anchor, definition }) => result(`book/glossary.html#${anchor}`, `Glossary › ${names.join(", ")}`, definition)));
    return results;
  }

  const query = new URLSearchParams(location.search).get("q") ?? "";
  for (const field of document.querySelectorAll('input[name="q"]')) field.value = query;
  if (!query.trim()) return;
  const results = wordsOf(query).length ? search(query) : [];
  const summary = results.length ? `${results.length} result${results.length > 1 ? "s" : ""} for “${query}”.` : `Nothing found for “${query}”. Try fewer words.`;
  document.getElementById("search-results").append(element("p", { className: "search-summary" }, summary), element("ul", { className: "search" }, ...results));
}
