// Building elements. Strings become text nodes, never markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {() => void} press
 */
export function button(label, press) {
  const element = el('button', { type: 'button' }, label);
  element.addEventListener('click', press);
  return element;
}

/**
 * Shows buttons of which one is pressed. Those that it has already stay, and so keep the focus.
 * @param {HTMLElement} group
 * @param {string[]} labels
 * @param {string} chosen
 * @param {(label: string) => void} choose
 */
export function choices(group, labels, chosen, choose) {
  if (group.textContent !== labels.join('')) fill(group, ...labels.map((label) => button(label, () => choose(label))));
  for (const child of group.children) child.setAttribute('aria-pressed', String(child.textContent === chosen));
}

/**
 * Shows lines of text beside a point of the window.
 * @param {string[]} lines
 * @param {number} x
 * @param {number} y
 */
export function showTip(lines, x, y) {
  const tip = byId('tip');
  fill(tip, ...lines.map((line) => el('div', {}, line)));
  tip.hidden = false;
  tip.style.left = '0';
  const { offsetWidth: width, offsetHeight: height } = tip;
  tip.style.left = `${Math.max(4, x + width + 24 > innerWidth ? x - width - 14 : x + 14)}px`;
  tip.style.top = `${Math.max(4, y + height + 24 > innerHeight ? y - height - 14 : y + 14)}px`;
}

export function hideTip() {
  byId('tip').hidden = true;
}

/**
 * Tells a screen reader what has changed in a drawing.
 * @param {string[]} lines
 */
export function announce(lines) {
  byId('spoken').textContent = lines.join('. ');
}
