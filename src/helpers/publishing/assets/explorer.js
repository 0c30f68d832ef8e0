// What both explorers share. Data only ever becomes text nodes and attributes.
const ON_SITE = typeof DOCUMENTATION_OPTIONS !== "undefined"; // in JupyterLab, the address is JupyterLab's

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const count = (number) => number.toLocaleString("en");

// A subclass has `build`, which makes its controls once; `settle`, which turns any wish
// into a state that exists; and `draw`, which makes controls and views agree with the state.
class Explorer extends HTMLElement {
  async connectedCallback() {
    if (this.started) return;
    this.started = true;
    const packed = Uint8Array.from(atob(this.dataset.packed), (letter) => letter.charCodeAt(0));
    this.data = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    this.replaceChildren(...this.build());
    const follow = () => this.show(ON_SITE ? Object.fromEntries(new URLSearchParams(location.search)) : {});
    if (ON_SITE) for (const event of ["popstate", "pageshow"]) addEventListener(event, follow);
    follow();
  }

  show(wish) {
    this.state = this.settle(wish);
    this.draw();
  }

  // A choice is a step in the browser's history. With "replaceState", it takes the place of the last step.
  choose(change, how = "pushState") {
    this.show({ ...this.state, ...change });
    if (!ON_SITE) return;
    const address = new URL(location.href);
    for (const [key, value] of Object.entries(this.state)) {
      if (value === "") address.searchParams.delete(key);
      else address.searchParams.set(key, value);
    }
    address.hash = this.closest("section")?.id ?? "";
    if (address.href !== location.href) history[how](null, "", address);
  }

  menu(key, label) {
    const menu = html("select", { name: key, autocomplete: "off", onchange: () => this.choose({ [key]: menu.value }) });
    return html("label", {}, label, menu);
  }

  // `options` are pairs of a value and its label. A menu with nothing to choose is hidden.
  offer(key, options) {
    const menu = this.querySelector(`select[name="${key}"]`);
    if (menu.offered !== (menu.offered = JSON.stringify(options))) {
      menu.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
    }
    menu.value = this.state[key];
    menu.parentElement.hidden = options.length < 2;
  }
}
