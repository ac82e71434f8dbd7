// Builds the page. Strings only ever become text nodes, so nothing that a user wrote is markup.

// In letters, for a table's cell.
const LONGEST_UNBROKEN = 24;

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

/** Where it would not fit, each row becomes a block of headings and values.
 * @param {string[]} heading @param {string[][]} rows */
export function table(heading, rows) {
  /** @param {string} text @param {number} column */
  const cell = (text, column) => {
    const made = element("td", { className: text.length > LONGEST_UNBROKEN ? "prose" : "" }, text);
    made.dataset.heading = heading[column];
    return made;
  };
  const head = element("tr", {}, ...heading.map((text) => element("th", {}, text)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map(cell)));
  const made = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  const frame = block("table", made);
  let width = 0;
  new ResizeObserver(() => {
    if (frame.clientWidth === width) return;
    width = frame.clientWidth;
    // An observer must not resize what it watches while it is being told.
    requestAnimationFrame(() => {
      made.classList.remove("stacked");
      made.classList.toggle("stacked", made.offsetWidth > width + 1);
    });
  }).observe(frame);
  return frame;
}

/** Sets apart a command at the end of a message, so that one click selects it.
 * @param {string} message */
export function withCommand(message) {
  const [, advice, command] = message.match(/^(.*run: )(punctuate .*)$/s) ?? [];
  return command ? [advice, element("code", {}, command)] : [message];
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
