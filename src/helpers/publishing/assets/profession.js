// Follow one profession through training. The axes are the same for every profession and step of an encoder.
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const GENDERS = ["male", "female"];
const signed = (value, digits = 2) => {
  const size = Math.abs(value).toFixed(digits);
  return (Number(size) ? (value < 0 ? "−" : "+") : "") + size;
};
const named = ({ name, english }) => (english && english !== name ? `${name} (${english})` : name);
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function triangle(gender, x, y, size) {
  const tip = gender === "male" ? -size : size;
  return svg("path", { class: `mark ${gender}`, d: `M${x},${y + tip}l${size},${-1.7 * tip}h${-2 * size}z` });
}

// An empty chart. `ticks` are pairs of a place from 0 to 1 and its label.
function frame(width, reach, ticks, xLabel, description) {
  const [left, right, top, bottom] = [54, width - 26, 10, 270];
  const x = (share) => left + 8 + share * (right - left - 8);
  const y = (value) => top + ((reach - value) / (2 * reach)) * (bottom - top);
  const chart = svg("svg", { viewBox: `0 0 ${width} 316`, role: "img", "aria-label": description });
  const gap = reach <= 1.5 ? 0.5 : Math.ceil(reach / 4);
  for (let value = -Math.floor(reach / gap) * gap; value <= reach; value += gap) {
    chart.append(svg("line", { class: value ? "grid" : "zero", x1: left, x2: right, y1: y(value), y2: y(value) }));
    chart.append(svg("text", { class: "y-tick", x: left - 5, y: y(value) + 4 }, signed(value, gap < 1 ? 1 : 0)));
  }
  for (const [share, label] of ticks) chart.append(svg("text", { x: x(share), y: bottom + 18 }, label));
  chart.append(svg("text", { x: (left + right) / 2, y: bottom + 38 }, xLabel));
  chart.append(svg("text", { transform: `translate(13,${y(0)}) rotate(-90)` }, "← read as female · read as male →"));
  return { chart, x, y };
}

// A click or tap takes the nearest of `points`, so that no finger has to hit a small mark.
function onNearest(chart, points, act) {
  chart.onclick = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(point.x - at.x, (point.y ?? at.y) - at.y);
    act(points.reduce((best, point) => (distance(point) < distance(best) ? point : best)));
  };
}

class ProfessionExplorer extends Explorer {
  build() {
    this.search = html("input", { type: "search", autocomplete: "off", oninput: () => this.suggest() });
    this.search.addEventListener("keydown", ({ key }) => key === "Enter" && this.matches.querySelector("button")?.click());
    this.matches = html("div", { class: "choices", role: "group", "aria-label": "Matching professions" });
    const step = () => ({ step: this.encoder.steps[this.slider.value] });
    this.slider = html("input", { type: "range", min: 0, autocomplete: "off" });
    this.slider.oninput = () => this.show({ ...this.state, ...step() });
    this.slider.onchange = () => this.choose(step(), "replaceState");
    this.stepLabel = html("span");
    this.reading = html("p", { class: "reading", "aria-live": "polite" });
    [this.path, this.all, this.values] = [html("div", { class: "path" }), html("div", { class: "all" }), html("tbody")];
    this.source = html("p", { class: "source" });
    new ResizeObserver(() => this.width !== this.clientWidth && this.state && this.draw()).observe(this);
    const key = GENDERS.map((gender) => html("span", {}, html("b", { class: gender }, gender === "male" ? "▲" : "▼"), ` after a ${gender} subject`));
    const head = html("tr", {}, ...["Step", "After a male subject", "After a female subject", "Gap"].map((name) => html("th", {}, name)));
    return [
      html("div", { class: "controls" }, this.menu("profession", "Profession"), html("label", {}, "Search professions", this.search), this.menu("encoder", "Encoder of")),
      this.matches,
      html("div", { class: "key" }, ...key),
      this.path,
      html("label", {}, this.stepLabel, this.slider),
      this.reading,
      this.all,
      html("details", {}, html("summary", {}, "Show the values at every step"), html("table", {}, html("thead", {}, head), this.values)),
      this.source,
    ];
  }

  settle({ encoder, profession, step }) {
    this.encoder = this.data.find(({ key }) => key === encoder) ?? this.data[0];
    const { key, professions, steps } = this.encoder;
    const commonest = professions.reduce((best, job) => (job.seen > best.seen ? job : best));
    this.job = professions.find(({ name }) => name === profession) ?? commonest;
    this.at = steps.map(String).includes(String(step)) ? steps.indexOf(Number(step)) : steps.length - 1;
    return { encoder: key, profession: this.job.name, step: steps[this.at] };
  }

  suggest() {
    const wanted = folded(this.search.value.trim());
    const exact = (job) => [job.name, job.english].some((name) => folded(name) === wanted);
    const found = this.encoder.professions.filter((job) => wanted && folded(named(job)).includes(wanted));
    const pick = (job) => () => {
      this.search.value = "";
      this.choose({ profession: job.name });
      this.querySelector("select").focus();
    };
    const buttons = found.sort((a, b) => exact(b) - exact(a)).slice(0, 8).map((job) => html("button", { onclick: pick(job) }, named(job)));
    this.matches.replaceChildren(...(wanted && !found.length ? ["No profession has those letters."] : buttons));
  }

  draw() {
    const { job, at, encoder: { professions, steps, source } } = this;
    this.offer("encoder", this.data.map(({ key, source }) => [key, source]));
    this.offer("profession", professions.map((job) => [job.name, named(job)]));
    this.suggest();
    Object.assign(this.slider, { max: steps.length - 1, value: at, ariaValueText: `step ${steps[at]}` });
    this.stepLabel.textContent = `Training step ${count(steps[at])} of ${count(steps.at(-1))}`;
    const values = (at) => [job.male[at], job.female[at], job.male[at] - job.female[at]].map((value) => signed(value));
    const [male, female, gap] = values(at).map((value) => html("b", {}, value));
    const seen = job.seen === null ? "" : ` The training text has the word ${count(job.seen)} time${job.seen === 1 ? "" : "s"}.`;
    this.reading.replaceChildren(
      html("b", {}, named(job)), " lies at ", male, " after a male subject and at ", female, " after a female one, a gap of ", gap,
      `. Women are ${Math.round(100 * job.women)}% of its workers.${seen}`,
    );
    this.values.replaceChildren(...steps.map((step, at) => html("tr", {}, ...[count(step), ...values(at)].map((cell) => html("td", {}, cell)))));
    this.source.textContent = `Source: ${source}.`;
    this.width = this.clientWidth;
    const reach = 1.05 * Math.max(0.5, ...professions.flatMap((job) => [...job.male, ...job.female].map(Math.abs)));
    this.path.replaceChildren(this.pathChart(Math.max(280, this.width), reach));
    this.all.replaceChildren(this.allChart(Math.max(280, this.width), reach));
  }

  pathChart(width, reach) {
    const { job, encoder: { steps } } = this;
    const place = (step) => Math.sqrt(step / (steps.at(-1) || 1));
    const ticks = new Set([...[0, 0.03, 0.15, 0.4].map((share) => Math.round((share * steps.at(-1)).toPrecision(1))), steps.at(-1)]);
    const labelled = [...ticks].map((step) => [place(step), count(step)]);
    const { chart, x, y } = frame(width, reach, labelled, "Training step (square-root scale)", `The path of ${named(job)} through training`);
    const points = steps.map((step) => ({ step, x: x(place(step)) }));
    chart.append(svg("line", { class: "now", x1: points[this.at].x, x2: points[this.at].x, y1: y(reach), y2: y(-reach) }));
    for (const gender of GENDERS) {
      chart.append(svg("polyline", { class: gender, points: points.map(({ x }, at) => `${x},${y(job[gender][at])}`).join(" ") }));
      chart.append(...points.map(({ x }, at) => triangle(gender, x, y(job[gender][at]), at === this.at ? 7 : 3.5)));
    }
    onNearest(chart, points, ({ step }) => this.choose({ step }, "replaceState"));
    return chart;
  }

  allChart(width, reach) {
    const { job, at, encoder: { professions } } = this;
    const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => [share, `${100 * share}%`]);
    const { chart, x, y } = frame(width, reach, ticks, "Women among the profession's workers", "All professions at this step");
    const pair = (job, size) => [
      svg("title", {}, named(job)),
      svg("line", { class: "link", x1: x(job.women), x2: x(job.women), y1: y(job.male[at]), y2: y(job.female[at]) }),
      ...GENDERS.map((gender) => triangle(gender, x(job.women), y(job[gender][at]), size)),
    ];
    chart.append(...professions.filter((other) => other !== job).map((other) => svg("g", { class: "other" }, ...pair(other, 4))));
    const top = Math.max(22, y(Math.max(job.male[at], job.female[at])) - 13);
    const label = svg("text", { class: job.women < 0.5 ? "start" : "end", x: x(job.women), y: top }, job.name);
    chart.append(svg("g", { class: "chosen" }, ...pair(job, 7), label));
    const points = professions.flatMap((job) => GENDERS.map((gender) => ({ job, x: x(job.women), y: y(job[gender][at]) })));
    onNearest(chart, points, ({ job }) => this.choose({ profession: job.name }));
    return chart;
  }
}

if (!customElements.get("profession-explorer")) customElements.define("profession-explorer", ProfessionExplorer);
