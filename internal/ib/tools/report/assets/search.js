// Finding nodes by name, GUID or LID, in a field with suggestions.
import { arrowKeys } from '../../../../page/assets/canvas.js';
import { byId, el, fill } from '../../../../page/assets/dom.js';
import { number } from '../../../../page/assets/format.js';
/** @import { Fabric } from './model.js' */
/** @import { Place } from './types.js' */

const mostSuggestions = 10;

/**
 * Returns the nodes that a text names in full, then those whose names start with it, and then those that hold its words.
 * @param {Fabric} fabric
 * @param {string} query
 * @returns {Place[]}
 */
export function searchNodes(fabric, query) {
  const { nodes, ends } = fabric.data;
  const text = query.trim().toLowerCase();
  if (!text) return [];
  const [words, digits] = [text.split(/\s+/), text.replace(/^0x|:/g, '')];
  const lid = Number(text.replace(/^lid\s*/, '')) || -1;
  /** @type {Place[][]} */
  const ranks = [[], [], [], []];
  nodes.guid.forEach((guid, node) => {
    const name = fabric.name(node).toLowerCase();
    const short = name.startsWith('mf') || fabric.bearers.get(nodes.name[node]) !== 1 ? fabric.shortName(node).toLowerCase() : name;
    if (name === text || short === text || name.startsWith(`${text} `)) ranks[0].push({ node });
    else if (nodes.lid[node] === lid || fabric.endsOf[node].some((end) => ends.lid[end] === lid)) ranks[1].push({ node });
    else if (name.startsWith(text) || short.startsWith(text)) ranks[2].push({ node });
    else if (words.every((word) => name.includes(word)) || (digits.length >= 4 && guid.includes(digits))) ranks[3].push({ node });
  });
  const [, nodeText, port] = /^(.+)(?:\/|\[)(\d+)\]?$/.exec(text) ?? [];
  if (port && !ranks[0].length) {
    for (const { node } of searchNodes(fabric, nodeText)) {
      const end = fabric.endAt(node, Number(port));
      if (end !== undefined) ranks[0].push({ node, end });
    }
  }
  return ranks.flat();
}

/**
 * Makes a combo box of the input with the given ID.
 * @param {string} id
 * @param {() => Fabric} current
 * @param {(place: Place) => void} pick
 */
export function suggestNodes(id, current, pick) {
  const input = /** @type {HTMLInputElement} */ (byId(id));
  const list = el('ul', { id: `${id}-list`, class: 'card suggestions', role: 'listbox', 'aria-label': 'Nodes', hidden: '' });
  input.after(list);
  Object.assign(input, { role: 'combobox', ariaAutoComplete: 'list', ariaExpanded: 'false', autocomplete: 'off', spellcheck: false });
  input.setAttribute('aria-controls', list.id);
  let active = 0;

  const close = () => {
    list.hidden = true;
    input.ariaExpanded = 'false';
    input.removeAttribute('aria-activedescendant');
  };
  const take = (/** @type {Place | undefined} */ place) => {
    if (!place) return;
    close();
    pick(place);
  };
  const open = (/** @type {number} */ step) => {
    const fabric = current();
    const found = searchNodes(fabric, input.value);
    const shown = found.slice(0, mostSuggestions);
    if (!input.value.trim()) return close();
    active = step && !list.hidden && shown.length ? (active + step + shown.length) % shown.length : 0;
    const options = shown.map((place, i) => {
      const { kind, guid } = fabric.data.nodes;
      const option = el('li', { id: `${id}-${i}`, role: 'option', 'aria-selected': String(i === active) },
        el('div', {}, fabric.placeName(place)), el('div', { class: 'faint' }, `${kind[place.node]} ${guid[place.node]}`));
      option.addEventListener('click', () => take(place));
      return option;
    });
    const rest = found.length ? `and ${number(found.length - shown.length)} more` : 'No node has this name, GUID or LID';
    fill(list, ...options, (!found.length || found.length > shown.length) && el('li', { class: 'faint', role: 'presentation' }, rest));
    list.hidden = false;
    input.ariaExpanded = 'true';
    input.setAttribute('aria-activedescendant', options[active]?.id ?? '');
  };

  input.addEventListener('input', () => open(0));
  input.addEventListener('focus', () => input.select());
  input.addEventListener('blur', close);
  list.addEventListener('mousedown', (event) => event.preventDefault()); // which keeps the focus in the input
  input.addEventListener('keydown', (event) => {
    const step = arrowKeys[event.key]?.[1];
    if (step) {
      event.preventDefault();
      open(step);
    } else if (event.key === 'Enter' || (event.key === 'Tab' && !list.hidden)) {
      take(searchNodes(current(), input.value).at(list.hidden ? 0 : active));
    } else if (event.key === 'Escape' && !list.hidden) {
      event.stopPropagation();
      close();
    }
  });
}
