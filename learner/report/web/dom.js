// Builds the page. Strings only ever become text nodes, so nothing that a user wrote is markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} className @param {(Node | string)[]} children */
export function block(className, ...children) {
  return element("div", { className }, ...children);
}

/** @param {string} title @param {(Node | string)[]} children */
export function card(title, ...children) {
  return element("article", { className: "card" }, element("h3", {}, title), ...children);
}

/** @param {string} title @param {Node[]} cards */
export function section(title, ...cards) {
  return element("section", {}, element("h2", {}, title), block("cards", ...cards));
}

/** @param {string} text @param {() => void} onclick @param {string} [ariaLabel] */
export function button(text, onclick, ariaLabel = text) {
  return element("button", { type: "button", onclick, ariaLabel, title: ariaLabel }, text);
}

/** @param {string} name @param {string[]} options @param {() => void} onchange */
export function chooser(name, options, onchange) {
  const select = element("select", { ariaLabel: name, onchange });
  offer(select, options);
  return select;
}

/** Keeps the choice, and hides a chooser that offers none.
 * @param {HTMLSelectElement} select @param {string[]} options */
export function offer(select, options) {
  select.hidden = options.length < 2;
  if ([...select.options].map((option) => option.text).join() === options.join()) return;
  const chosen = select.selectedIndex;
  select.replaceChildren(...options.map((text) => new Option(text)));
  select.selectedIndex = Math.max(0, Math.min(chosen, options.length - 1));
}

/** @param {string} name @param {() => void} onchange */
export function numberField(name, onchange) {
  const input = element("input", { type: "number", min: "1", ariaLabel: name, onchange });
  return { input, label: element("label", {}, name, input) };
}

/** @param {string[]} heading @param {string[][]} rows */
export function table(heading, rows) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return block("scrolls", element("table", {}, element("thead", {}, row("th", heading)), body));
}

/** @param {[string, string][]} pairs */
export function facts(pairs) {
  const items = pairs.map(([name, text]) =>
    block("", element("dt", {}, name), element("dd", {}, text)),
  );
  return element("dl", {}, ...items);
}

/** @param {string} summary @param {string} text */
export function listing(summary, text) {
  return element("details", {}, element("summary", {}, summary), element("pre", {}, text));
}

/** Leaves what is there if nothing differs, so that a selection or an alert is not disturbed.
 * @param {Element} parent @param {Node[]} children */
export function refill(parent, ...children) {
  const same =
    parent.childNodes.length === children.length &&
    children.every((child, i) => child.isEqualNode(parent.childNodes[i]));
  if (!same) parent.replaceChildren(...children);
}
