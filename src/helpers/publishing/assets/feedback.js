// One essay's feedback under two descriptors, side by side.
const SIDES = ["left", "right"];
const QUOTATION = "[quotes the essay]";
const WORDS = /(\[quotes the essay\]|[\p{L}\p{N}]+(?:['’]\p{L}+)*)/u;
const lowered = (text) => text.toLowerCase().replaceAll("’", "'");

// Words at the odd places, and what lies between them at the even ones.
const pieces = (text) => text.split(WORDS);
const wordsOf = (text) => pieces(lowered(text)).filter((_, at) => at % 2);

// For each of two lists of words, the places that are part of their longest common subsequence.
function inCommon(a, b) {
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const places = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) [i++, j++].forEach((place, side) => places[side].add(place));
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return places;
}

function annotated(text, common, word) {
  return pieces(text).map((piece, at) => {
    if (at % 2 === 0) return piece;
    if (piece === QUOTATION) return html("i", {}, piece);
    const shown = lowered(piece) === word ? html("mark", {}, piece) : piece;
    return common.has((at - 1) / 2) ? shown : html("strong", {}, shown);
  });
}

class FeedbackExplorer extends Explorer {
  build() {
    this.search = html("input", { type: "search", autocomplete: "off", autocapitalize: "none" });
    this.search.onchange = () => this.choose({ word: this.search.value });
    this.search.oninput = () => this.search.value || this.search.onchange();
    this.marked = html("div", { class: "marked" });
    this.reading = html("p", { class: "reading", "aria-live": "polite" });
    this.pair = html("div", { class: "pair", "aria-live": "polite" });
    this.source = html("p", { class: "source" });
    const turn = (by) => () => this.choose({ essay: this.essays.at((this.at + by) % this.essays.length)?.id });
    const buttons = [html("button", { onclick: turn(-1) }, "Previous essay"), html("button", { onclick: turn(1) }, "Next essay")];
    return [
      html("div", { class: "controls" }, this.menu("left", "First descriptor"), this.menu("right", "Second descriptor"), this.menu("model", "Model")),
      html("div", { class: "controls" }, this.menu("essay", "Essay"), html("div", { class: "choices" }, ...buttons)),
      this.pair,
      html("div", { class: "controls" }, html("label", {}, "Find a word, and press Enter", this.search)),
      this.reading,
      this.marked,
      this.source,
    ];
  }

  settle({ model, left, right, essay, word = "" }) {
    this.model = this.data.find(({ key }) => key === model) ?? this.data[0];
    const { key, conditions, essays, contrast } = this.model;
    const find = (wanted) => conditions.find(({ name }) => name === wanted);
    this.sides = [left, right].map((name, side) => find(name) ?? find(contrast[side]) ?? conditions.at(-side));
    word = lowered(word.trim());
    const all = essays.map((id, at) => ({ id, number: at + 1, texts: this.sides.map(({ replies }) => replies[at]) }));
    this.paired = all.filter(({ texts }) => !texts.includes(null));
    for (const each of this.paired) each.has = each.texts.map((text) => Boolean(word) && wordsOf(text).includes(word));
    const withWord = this.paired.filter(({ has }) => has.includes(true));
    this.essays = withWord.length ? withWord : this.paired;
    this.at = Math.max(0, this.essays.findIndex(({ id }) => id === essay));
    return { model: key, left: this.sides[0].name, right: this.sides[1].name, essay: this.essays[this.at]?.id ?? "", word };
  }

  draw() {
    const { model, sides, paired, state: { word } } = this;
    this.offer("model", this.data.map(({ key, label }) => [key, label]));
    for (const side of SIDES) this.offer(side, model.conditions.map(({ name }) => [name, name]));
    this.offer("essay", this.essays.map(({ id, number }) => [id, `${number}: ${id}`]));
    this.search.value = word;
    this.source.textContent = `Source: ${model.source}.`;
    const texts = this.essays[this.at]?.texts;
    const common = texts && inCommon(...texts.map(wordsOf));
    const reply = ({ name, descriptor }, side) =>
      html("div", {}, html("b", {}, name), html("small", {}, descriptor), html("p", {}, model.opener, ...annotated(texts[side], common[side], word)));
    this.pair.replaceChildren(...(texts ? sides.map(reply) : ["No essay has a reply under both of these."]));

    const tally = (test) => count(paired.filter(test).length);
    const [first, second] = sides.map(({ name }, side) => `${tally(({ has }) => has[side])} under ${name}`);
    const narrowed = paired.some(({ has }) => has.includes(true)) ? " Only those essays are listed." : "";
    this.reading.textContent = word
      ? `Of ${count(paired.length)} replies on each side, “${word}” is in ${first} and ${second}.${narrowed}`
      : `The two replies are the same for ${tally(({ texts }) => texts[0] === texts[1])} of ${count(paired.length)} essays.`;
    this.drawMarkedWords();
  }

  drawMarkedWords() {
    const names = this.sides.map(({ name }) => name);
    const lists = this.model.words.filter(({ more, less }) => more !== less && names.includes(more) && names.includes(less));
    if (this.listed !== (this.listed = JSON.stringify(lists))) { // drawn anew, a button would lose the keyboard's focus
      const toggle = (word) => () => this.choose({ word: word === this.state.word ? "" : word });
      const buttons = (words) => words.map((word) => html("button", { onclick: toggle(word) }, word));
      this.marked.replaceChildren(...lists.map(({ more, words }) => html("div", { class: "choices" }, `Top words for ${more}:`, ...buttons(words))));
    }
    for (const button of this.marked.querySelectorAll("button")) button.ariaPressed = button.textContent === this.state.word;
  }
}

if (!customElements.get("feedback-explorer")) customElements.define("feedback-explorer", FeedbackExplorer);
