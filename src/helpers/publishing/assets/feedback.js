// One essay's feedback under two descriptors, side by side.
const SIDES = ["left", "right"];
const TOP_WORDS = 6; // offered for each side
const QUOTATION = "[quotes the essay]";
const WORDS = /(\[quotes the essay\]|[\p{L}\p{N}]+(?:['’]\p{L}+)*)/u;
const lowered = (text) => text.toLowerCase().replaceAll("’", "'");

// Words at the odd places, and what lies between them at the even ones.
const pieces = (text) => text.split(WORDS);
const wordsOf = (text) => pieces(lowered(text)).filter((_, at) => at % 2);

// The places of the words that make up a word or phrase. A hyphen counts as a space, and other marks must match.
function placesOf(phrase, text) {
  const [wanted, all] = [phrase, text].map((one) => pieces(lowered(one).replace(/[- ]+/g, " ")).slice(1, -1));
  const places = new Set();
  for (let at = 0; wanted.length && at < all.length; at += 2) {
    if (!wanted.every((piece, next) => piece === all[at + next])) continue;
    for (let next = 0; next < wanted.length; next += 2) places.add((at + next) / 2);
  }
  return places;
}

// For each side, the words that it most often has alone in a pair of replies, by the z of a sign test.
function topWords(paired, ignored) {
  const alone = new Map();
  for (const { texts } of paired) {
    const sets = texts.map((text) => new Set(wordsOf(text)));
    for (const side of [0, 1]) {
      for (const word of sets[side]) {
        if (sets[1 - side].has(word) || ignored.has(word)) continue;
        if (!alone.has(word)) alone.set(word, [0, 0]);
        alone.get(word)[side]++;
      }
    }
  }
  return [1, -1].map((sign) => {
    const leaning = [...alone].map(([word, [a, b]]) => [word, (sign * (a - b)) / Math.sqrt(a + b)]).filter(([, z]) => z > 0);
    return leaning.sort((one, other) => other[1] - one[1]).slice(0, TOP_WORDS).map(([word]) => word);
  });
}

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

function annotated(text, common, phrase) {
  const found = placesOf(phrase, text);
  return pieces(text).map((piece, at) => {
    if (at % 2 === 0) return piece;
    if (piece === QUOTATION) return html("i", {}, piece);
    const shown = found.has((at - 1) / 2) ? html("mark", {}, piece) : piece;
    return common.has((at - 1) / 2) ? shown : html("strong", {}, shown);
  });
}

class FeedbackExplorer extends Explorer {
  build() {
    this.search = html("input", { type: "search", autocomplete: "off", autocapitalize: "none" });
    this.search.onchange = () => this.find(this.search.value);
    this.search.oninput = () => this.search.value || this.search.onchange();
    this.marked = html("div", { class: "marked" });
    this.reading = html("p", { class: "reading", "aria-live": "polite" });
    this.pair = html("div", { class: "pair", "aria-live": "polite" });
    this.source = html("p", { class: "source" });
    const turn = (by) => () => this.choose({ essay: this.essays.at((this.at + by) % this.essays.length)?.id });
    const buttons = [html("button", { onclick: turn(-1) }, "Previous essay"), html("button", { onclick: turn(1) }, "Next essay")];
    const turning = html("div", { class: "controls" }, this.menu("essay", "Essay"), html("div", { class: "choices" }, ...buttons));
    this.result = html("div", { class: "found" }, this.reading, turning, this.pair);
    return [
      html("div", { class: "controls" }, this.menu("left", "First descriptor"), this.menu("right", "Second descriptor"), this.menu("model", "Model")),
      html("div", { class: "controls" }, html("label", {}, "Find a word or phrase, and press Enter", this.search)),
      this.marked,
      this.result,
      this.source,
    ];
  }

  // With a `side`, it turns to an essay in which only that side has the word.
  find(word, side) {
    const alone = ({ texts }) => texts.every((text, at) => placesOf(word, text).size > 0 === (at === side));
    this.choose({ word, essay: side === undefined ? this.state.essay : this.paired.find(alone)?.id });
    if (word) for (const part of [this.result, this.pair.querySelector("mark")]) part?.scrollIntoView({ block: "nearest", behavior: "instant" });
  }

  settle({ model, left, right, essay, word = "" }) {
    this.model = this.data.find(({ key }) => key === model) ?? this.data[0];
    const { key, conditions, essays, contrast } = this.model;
    const find = (wanted) => conditions.find(({ name }) => name === wanted);
    this.sides = [left, right].map((name, side) => find(name) ?? find(contrast[side]) ?? conditions.at(-side));
    word = lowered(word.trim());
    const all = essays.map((id, at) => ({ id, number: at + 1, texts: this.sides.map(({ replies }) => replies[at]) }));
    this.paired = all.filter(({ texts }) => !texts.includes(null));
    for (const each of this.paired) each.has = each.texts.map((text) => Boolean(word) && placesOf(word, text).size > 0);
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
    if (this.listed !== (this.listed = JSON.stringify([this.model.key, names]))) { // drawn anew, a button would lose the keyboard's focus
      const lists = topWords(this.paired, new Set([QUOTATION, ...this.model.ignored]));
      const button = (side) => (word) => html("button", { onclick: () => (word === this.state.word ? this.find("") : this.find(word, side)) }, word);
      const row = (words, side) => (words.length ? html("div", { class: "choices" }, `More often for ${names[side]}:`, ...words.map(button(side))) : "");
      this.marked.replaceChildren(...lists.map(row));
    }
    for (const button of this.marked.querySelectorAll("button")) button.ariaPressed = button.textContent === this.state.word;
  }
}

if (!customElements.get("feedback-explorer")) customElements.define("feedback-explorer", FeedbackExplorer);
