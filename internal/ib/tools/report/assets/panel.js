// The panel beside the drawing. Each view returns its content, and what stands out in the drawing meanwhile.
import { el } from '../../../../page/assets/dom.js';
import { counted, number } from '../../../../page/assets/format.js';
import { Palette } from '../../../../page/assets/theme.js';
import { addressOf } from './address.js';
import { coordinatesOf } from './layout_grid.js';
import { heatOf, hottestEnd, valueText } from './model.js';
import { findPath } from './path.js';
/** @import { Child } from '../../../../page/assets/dom.js' */
/** @import { Fabric } from './model.js' */
/** @import { Finding, Focus, Layer, Place } from './types.js' */

/** @typedef {{content: Child[], focus: Focus}} View */

const mostRows = 300;
const ranked = 8;

export class Panel {
  palette = new Palette();

  /**
   * @param {Fabric} fabric
   * @param {Layer} layer
   */
  constructor(fabric, layer) {
    this.fabric = fabric;
    this.layer = layer;
  }

  /** @returns {View} */
  overview() {
    const { fabric, layer } = this;
    const { findings, rates } = fabric.data;
    const highest = rates.map((_, link) => hottestEnd(layer, [link]))
      .filter((end) => layer.values[end] > 0 && (!layer.inner || [end, end ^ 1].every((side) => fabric.isSwitch(fabric.nodeAt(side)))));
    highest.sort((a, b) => layer.values[b] - layer.values[a]);
    return {
      focus: { nodes: [], ends: [], reveal: [] },
      content: [
        el('h2', {}, 'Findings'),
        findings.every(({ severity }) => severity === 'note') && el('p', { class: 'sound' }, 'No errors and no warnings'),
        this.findingList(findings.map((_, i) => i)),
        el('h2', {}, layer.ranking),
        highest.length ? this.cableTable(highest.slice(0, ranked)) : el('p', { class: 'faint' }, 'None'),
      ],
    };
  }

  /**
   * @param {number} node
   * @returns {View}
   */
  node(node) {
    const { fabric } = this;
    const { nodes, ends: { lid, port }, shape } = fabric.data;
    const [ends, key] = [fabric.endsOf[node], fabric.keyOf({ node })];
    const lids = fabric.isSwitch(node) ? [nodes.lid[node]] : ends.map((end) => lid[end]);
    const cell = shape.cells?.[node] ?? -1;
    const row = (/** @type {number} */ end) => el('tr', {},
      el('td', { class: 'number' }, this.cableLink(end, String(port[end]))),
      el('td', {}, this.nodeLink(fabric.nodeAt(end ^ 1), fabric.endName(end ^ 1))),
      this.valueCell(end));
    return {
      focus: { nodes: [node], ends, reveal: [node] },
      content: [
        el('h2', {}, fabric.name(node)),
        factList({ Kind: nodes.kind[node], GUID: nodes.guid[node], LID: lids.filter(Boolean).join(', '), Position: cell < 0 ? '' : coordinatesOf(shape.sizes ?? [], cell).join(', ') }),
        el('p', { class: 'actions' }, el('a', { href: addressOf({ from: key }) }, 'Path from here'), el('a', { href: addressOf({ to: key }) }, 'Path to here')),
        this.findingList(fabric.findingsOf[node]),
        ends.length ? table(['Port', 'Leads to', this.layer.name], ends, row) : el('p', { class: 'faint' }, 'It has no link.'),
      ],
    };
  }

  /**
   * @param {number} end
   * @returns {View}
   */
  cable(end) {
    const { fabric } = this;
    const { layers, rates, findings } = fabric.data;
    const nodes = [fabric.nodeAt(end), fabric.nodeAt(end ^ 1)];
    const parallel = fabric.endsOf[nodes[0]].filter((other) => other !== end && fabric.nodeAt(other ^ 1) === nodes[1]);
    const measured = layers.filter((layer) => !layer.labels);
    const row = (/** @type {Layer} */ layer) => el('tr', {}, el('td', {}, layer.name), this.valueCell(end, layer), this.valueCell(end ^ 1, layer));
    return {
      focus: { nodes, ends: [end], reveal: nodes },
      content: [
        el('h2', {}, 'Cable'),
        factList({ 'End A': this.nodeLink(nodes[0], fabric.endName(end)), 'End B': this.nodeLink(nodes[1], fabric.endName(end ^ 1)), Rate: rates[end >> 1] }),
        measured.length > 0 && table(['', 'At A', 'At B'], measured, row),
        this.findingList(fabric.findingsOf[nodes[0]].filter((i) => findings[i].ends.some((other) => other >> 1 === end >> 1))),
        ...(parallel.length ? [el('h3', {}, 'Beside it'), this.cableTable(parallel)] : []),
      ],
    };
  }

  /**
   * @param {number} index
   * @returns {View}
   */
  finding(index) {
    const { fabric } = this;
    const { severity, title, text, details = [], advice, ends, nodes, route } = fabric.data.findings[index];
    const named = [...new Set([...nodes, ...ends.flatMap((end) => [fabric.nodeAt(end), fabric.nodeAt(end ^ 1)])])];
    return {
      focus: { nodes: named, ends, route, reveal: named },
      content: [
        el('h2', {}, el('span', { class: `severity ${severity}` }, severity), title),
        el('p', { class: 'lines' }, text),
        advice && el('p', { class: 'lines advice' }, ...advice.split('`').map((part, i) => (i % 2 ? el('code', {}, part) : part))),
        ...details.slice(0, mostRows).map((line) => el('p', { class: 'faint' }, line)),
        ends.length > 0 && this.cableTable(ends),
        nodes.length > 0 && table(['Node'], nodes, (node) => el('tr', {}, el('td', {}, this.nodeLink(node)))),
      ],
    };
  }

  /**
   * @param {Place} from
   * @param {Place} to
   * @returns {Promise<View>}
   */
  async path(from, to) {
    const { fabric, layer } = this;
    const { ends, lid, failure } = await findPath(fabric, from, to);
    const nodes = [from.node, ...ends.map((end) => fabric.nodeAt(end ^ 1))];
    const hops = ends.map((end) => {
      const value = layer.values[end];
      const hop = el('li', {}, this.nodeLink(fabric.nodeAt(end)),
        el('div', { class: 'faint' }, this.cableLink(end, `port ${fabric.data.ends.port[end]} → ${fabric.data.ends.port[end ^ 1]}`),
          el('span', {}, fabric.data.rates[end >> 1]), el('span', {}, `${layer.name}: ${valueText(layer, value)}`)));
      hop.style.borderColor = this.palette.of(heatOf(layer, value));
      return hop;
    });
    return {
      focus: { nodes: [...nodes, to.node], ends, route: true, reveal: [...nodes, to.node] },
      content: [
        el('h2', {}, `${fabric.placeName(from)} → ${fabric.placeName(to)}`),
        failure ? el('p', { class: 'broken' }, failure) : el('p', { class: 'faint' }, `${counted(ends.length, 'link')} to LID ${lid}`),
        el('ol', { class: 'hops' }, ...hops, el('li', {}, this.nodeLink(nodes[nodes.length - 1]))),
        el('p', { class: 'actions' }, el('a', { href: addressOf({ from: fabric.keyOf(to), to: fabric.keyOf(from) }) }, 'The way back')),
      ],
    };
  }

  /**
   * Shows the first few findings of each kind, and folds the rest, so that no kind hides another.
   * @param {number[]} indexes
   */
  findingList(indexes) {
    const findings = indexes.map((i) => this.fabric.data.findings[i]);
    const kindOf = (/** @type {Finding} */ { severity, title }) => `${severity} ${title}`;
    const card = (/** @type {Finding} */ { severity, title, text }) => el('a', { href: addressOf({ finding: findingKey(text) }) },
      el('strong', {}, el('span', { class: `severity ${severity}` }, severity), title), el('span', { class: 'faint' }, text));
    const kinds = [...new Set(findings.map(kindOf))].map((kind) => {
      const alike = findings.filter((finding) => kindOf(finding) === kind);
      const rest = alike.splice(alike.length > 3 ? 2 : 3);
      return el('div', {}, ...alike.map(card), rest.length > 0 && el('details', { 'data-kind': kind },
        el('summary', {}, `${number(rest.length)} more of this kind`), ...rest.slice(0, mostRows).map(card),
        rest.length > mostRows && el('p', { class: 'faint' }, `and ${number(rest.length - mostRows)} more, which weft fabric check --json lists`)));
    });
    return kinds.length > 0 && el('div', { class: 'findings' }, ...kinds);
  }

  /** @param {number[]} ends */
  cableTable(ends) {
    const { fabric } = this;
    return table(['Cable', this.layer.name], ends, (end) =>
      el('tr', {}, el('td', {}, this.cableLink(end, `${fabric.endName(end)} → ${fabric.endName(end ^ 1)}`)), this.valueCell(end)));
  }

  /** @param {number} end */
  valueCell(end, layer = this.layer) {
    const value = layer.values[end];
    return el('td', { class: 'number' }, valueText(layer, value), this.palette.swatch(heatOf(layer, value)));
  }

  /** @param {number} node */
  nodeLink(node, text = this.fabric.shortName(node)) {
    return el('a', { href: addressOf({ at: this.fabric.keyOf({ node }) }) }, text);
  }

  /**
   * @param {number} end
   * @param {string} text
   */
  cableLink(end, text) {
    return el('a', { href: addressOf({ at: this.fabric.keyOf({ node: this.fabric.nodeAt(end), end }) }) }, text);
  }
}

/**
 * Names a finding by a hash of its text, as its place in the list changes with a live fabric.
 * @param {string} text
 */
export function findingKey(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** @param {Record<string, string | Node>} facts those that are empty are left out */
function factList(facts) {
  return el('dl', {}, ...Object.entries(facts).flatMap(([name, value]) => (value ? [el('dt', {}, name), el('dd', {}, value)] : [])));
}

/**
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Element} row
 */
function table(headings, items, row) {
  const rows = items.slice(0, mostRows).map(row);
  return el('table', {},
    el('thead', {}, el('tr', {}, ...headings.map((heading, i) => el('th', { scope: 'col', class: rows[0].children[i].className }, heading)))),
    el('tbody', {}, ...rows, items.length > mostRows && el('tr', {}, el('td', { class: 'faint' }, `and ${number(items.length - mostRows)} more`))));
}
