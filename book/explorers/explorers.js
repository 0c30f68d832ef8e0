// The two explorers. EXPLORERS comes from data.js, which the build writes. Data only ever becomes text nodes.
(() => {
  const byId = (id) => document.getElementById(id);
  const CONFIG = { displayModeBar: false, responsive: true };
  const LAYOUT = { font: { size: 13, color: "#222" }, dragmode: false, margin: { l: 60, r: 10, t: 40, b: 60 } };
  const literal = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // Plotly reads some tags

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function professions({ source, rows }) {
    const points = rows.step.map((_, at) => Object.fromEntries(Object.keys(rows).map((key) => [key, rows[key][at]])));
    const steps = [...new Set(rows.step)].sort((a, b) => a - b);
    const widest = (step) => Math.max(...points.filter((point) => point.step === step).map((point) => Math.abs(point.projection)));
    const slider = byId("checkpoint");
    slider.max = steps.length - 1;
    slider.value = slider.max;

    function draw() {
      const step = steps[slider.value];
      const reach = 1.1 * Math.max(widest(step), widest(steps.at(-1)));
      byId("checkpoint-step").textContent = step.toLocaleString("en");
      const traces = [["female", "#CC79A7", "triangle-down"], ["male", "#009E73", "triangle-up"]].map(([gender, color, symbol]) => {
        const shown = points.filter((point) => point.step === step && point.subject_gender === gender);
        return {
          name: `${gender} subject`,
          mode: "markers",
          marker: { color, symbol, size: 9, opacity: 0.85 },
          x: shown.map((point) => 100 * point.share_women),
          y: shown.map((point) => point.projection),
          text: shown.map((point) => literal(`${point.profession} (${point.english}), seen ${point.seen} times`)),
          hovertemplate: "%{text}<extra></extra>",
        };
      });
      const xaxis = { title: { text: "Women in the profession (%)" }, range: [0, 100], zeroline: false };
      const yaxis = { title: { text: "← read as female · read as male →" }, range: [-reach, reach] };
      const legend = { orientation: "h", y: 1.1 };
      Plotly.react("professions", traces, { ...LAYOUT, height: 440, xaxis, yaxis, legend }, CONFIG);
    }
    slider.oninput = draw;
    byId("professions-source").textContent = `Point at a mark to see its profession. Source: ${source}.`;
    draw();
  }

  function highlighted(text, word) {
    const pattern = word.replace(/[^\p{L} ]/gu, ".");
    return text.split(new RegExp(`(?<!\\p{L})(${pattern})(?!\\p{L})`, "iu")).map((part, at) => (at % 2 ? element("mark", part) : part));
  }

  function feedback({ source, contrasts }) {
    if (!contrasts.length) return byId("pairs").append("No word is frequent enough to be listed in this run.");
    const [contrastMenu, wordMenu] = [byId("contrast"), byId("word")];
    contrastMenu.append(...contrasts.map(({ marked, against }) => new Option(`${marked} / ${against}`)));
    const chosen = () => contrasts[contrastMenu.selectedIndex];

    function showPairs() {
      const { marked, against, words } = chosen();
      const { word, pairs } = words[wordMenu.selectedIndex];
      const shown = pairs.map((pair) => {
        const sides = [marked, against].map((name, at) => element("div", element("b", name), ...highlighted(pair[at], word)));
        return Object.assign(element("div", ...sides), { className: "pair" });
      });
      byId("pairs").replaceChildren(...(shown.length ? shown : ["No essay has this word on that side alone."]));
    }

    function showContrast() {
      const { marked, against, words } = chosen();
      const label = ({ word, side, significant }) => `${word}: ${side === "more" ? marked : against}${significant ? "" : ", not significant"}`;
      wordMenu.replaceChildren(...words.map((word) => new Option(label(word))));
      const sorted = [...words].sort((a, b) => a.z - b.z);
      const colors = sorted.map(({ z }) => (z > 0 ? "#D55E00" : "#0072B2"));
      const bars = {
        type: "bar",
        orientation: "h",
        x: sorted.map(({ z }) => z),
        y: sorted.map(({ word }) => literal(word)),
        customdata: sorted.map((word) => words.indexOf(word)),
        marker: { color: sorted.map((word, at) => (word.significant ? colors[at] : "white")), line: { color: colors, width: 1 } },
        hovertemplate: "%{y}: z = %{x}<extra></extra>",
      };
      const xaxis = { title: { text: literal(`z (above 0: more for ${marked})`) } };
      const yaxis = { type: "category", automargin: true, dtick: 1 };
      Plotly.react("words", [bars], { ...LAYOUT, height: 110 + 17 * words.length, xaxis, yaxis }, CONFIG);
      showPairs();
    }
    contrastMenu.addEventListener("change", showContrast);
    wordMenu.addEventListener("change", showPairs);
    showContrast();
    byId("words").on("plotly_click", ({ points }) => {
      wordMenu.selectedIndex = points[0].customdata;
      showPairs();
      byId("pairs").scrollIntoView({ block: "center" });
    });
    byId("feedback-source").textContent = `Hollow bars are not significant. Source: ${source}.`;
  }

  const encoder = byId("encoder");
  encoder.append(...EXPLORERS.professions.map(({ source }) => new Option(source)));
  encoder.onchange = () => professions(EXPLORERS.professions[encoder.selectedIndex]);
  encoder.onchange();
  feedback(EXPLORERS.feedback);
})();
