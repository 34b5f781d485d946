// Questions about the fabric.
import { byteSize, number } from '../../../../page/assets/format.js';
/** @import { Data, Layer, Place } from './types.js' */

export class Fabric {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    /** @type {number[][]} by node, in the order of its ports */
    this.endsOf = data.nodes.name.map(() => []);
    data.ends.node.forEach((node, end) => this.endsOf[node].push(end));
    for (const ends of this.endsOf) ends.sort((a, b) => data.ends.port[a] - data.ends.port[b]);
    this.byGUID = new Map(data.nodes.guid.map((guid, node) => [guid, node]));
    /** @type {Map<string, number>} how many nodes have each description */
    this.bearers = new Map();
    for (const name of data.nodes.name) this.bearers.set(name, (this.bearers.get(name) ?? 0) + 1);
    /** @type {number[]} by switch */
    this.groupOf = new Array(data.switches);
    data.shape.groups.forEach(({ members }, group) => members.forEach((sw) => (this.groupOf[sw] = group)));
    /** @type {number[][]} by node, the findings that name it or a cable of its, gravest first */
    this.findingsOf = data.nodes.name.map(() => []);
    data.findings.forEach(({ nodes, ends }, finding) => {
      const named = new Set([...nodes, ...ends.flatMap((end) => [this.nodeAt(end), this.nodeAt(end ^ 1)])]);
      for (const node of named) this.findingsOf[node].push(finding);
    });
  }

  /** @param {number} node */
  isSwitch(node) {
    return node < this.data.switches;
  }

  /** @param {number} end */
  nodeAt(end) {
    return this.data.ends.node[end];
  }

  /**
   * @param {number} node
   * @param {number} port
   */
  endAt(node, port) {
    return this.endsOf[node].find((end) => this.data.ends.port[end] === port);
  }

  /**
   * Returns the switches in whose boxes a node is drawn.
   * @param {number} node
   */
  switchesOf(node) {
    if (this.isSwitch(node)) return [node];
    return this.endsOf[node].map((end) => this.nodeAt(end ^ 1)).filter((far) => this.isSwitch(far));
  }

  /** @param {number} node */
  name(node) {
    return this.data.nodes.name[node].trim() || this.data.nodes.guid[node];
  }

  /**
   * Leaves out what a managed switch puts around its name, as in "MF0;leaf1:MQM9700/U1".
   * Namesakes start with the end of their GUIDs, which a narrow label still shows.
   * @param {number} node
   */
  shortName(node) {
    const { name, guid } = this.data.nodes;
    const short = this.name(node).replace(/^MF\d+;(.+):[^:/]*\/U1$/, '$1');
    return name[node].trim() && this.bearers.get(name[node]) !== 1 ? `${guid[node].slice(-6)} ${short}` : short;
  }

  /** @param {number} end */
  endName(end) {
    return `${this.shortName(this.nodeAt(end))}[${this.data.ends.port[end]}]`;
  }

  /** @param {Place} place */
  placeName({ node, end }) {
    return end === undefined ? this.shortName(node) : this.endName(end);
  }

  /**
   * Names a place in the page's address, in a way that outlasts changes of the fabric.
   * @param {Place} place
   */
  keyOf({ node, end }) {
    return this.data.nodes.guid[node] + (end === undefined ? '' : `.${this.data.ends.port[end]}`);
  }

  /**
   * @param {string | null} key
   * @returns {Place | undefined}
   */
  placeOf(key) {
    const [guid, port] = (key ?? '').split('.');
    const node = this.byGUID.get(guid);
    if (node === undefined) return undefined;
    if (port === undefined) return { node };
    const end = this.endAt(node, Number(port));
    return end === undefined ? undefined : { node, end };
  }
}

/**
 * @param {Layer} layer
 * @param {number} value
 */
export function heatOf(layer, value) {
  if (value <= 0) return 0;
  // On a scale of errors even one must stand out from none.
  return layer.log ? 0.45 + (0.55 * Math.log1p(value)) / Math.log1p(layer.top) : value / layer.top;
}

/**
 * @param {Layer} layer
 * @param {number} value
 */
export function valueText(layer, value) {
  if (layer.labels) return layer.labels[value];
  return layer.unit === 'B' ? byteSize(value) : number(value) + layer.unit;
}

/**
 * Returns the end with the highest value among some links.
 * @param {Layer} layer
 * @param {number[]} links
 */
export function hottestEnd({ values }, links) {
  let best = 2 * links[0];
  for (const link of links) {
    if (values[2 * link] > values[best]) best = 2 * link;
    if (values[2 * link + 1] > values[best]) best = 2 * link + 1;
  }
  return best;
}

/**
 * Returns the higher value of a link's two ends.
 * @param {Layer} layer
 * @param {number} end
 */
export function linkValue({ values }, end) {
  return Math.max(values[end], values[end ^ 1]);
}
