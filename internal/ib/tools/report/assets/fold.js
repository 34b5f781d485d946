// Which groups are folded, and the boxes and bundles that follow from that.
/** @import { Fabric } from './model.js' */
/** @import { Box, Bundle } from './types.js' */

/** A fabric starts unfolded if no row has more switches, and it has no more links between them, than this. */
const roomy = { tree: 72, ring: 150, grid: Infinity, links: 1500 };
const mostRevealed = 8;

export class Folding {
  /** @param {Fabric} fabric */
  constructor(fabric) {
    this.fabric = fabric;
    const { shape, switches, rates, nodes } = fabric.data;
    /** @type {number[]} */
    const rows = [];
    for (const { level, members } of shape.groups) rows[level] = (rows[level] ?? 0) + members.length;
    this.startsOpen = rows.every((count) => count <= roomy[shape.kind]) && rates.length - nodes.name.length + switches <= roomy.links;
    /** @type {Map<string, boolean>} what the reader chose, by a pod's first GUID, which outlasts fresh data */
    this.chosen = new Map();
    /** @type {Set<string>} */
    this.revealed = new Set();
  }

  /** @param {number} group */
  podOf(group) {
    const { shape: { groups }, nodes } = this.fabric.data;
    return nodes.guid[groups[groups[group].pod].members[0]];
  }

  /** @param {number} group */
  isOpen(group) {
    const pod = this.podOf(group);
    return this.revealed.has(pod) || (this.chosen.get(pod) ?? this.startsOpen);
  }

  /**
   * @param {number} group
   * @param {boolean} open
   */
  set(group, open) {
    this.chosen.set(this.podOf(group), open);
    this.revealed.delete(this.podOf(group));
  }

  /** @param {boolean} open */
  setAll(open) {
    this.startsOpen = open;
    this.chosen.clear();
    this.revealed.clear();
  }

  /**
   * Unfolds the groups of some nodes until the next call, unless they are too many to read.
   * @param {number[]} nodes
   */
  reveal(nodes) {
    const { fabric } = this;
    this.revealed = new Set(nodes.flatMap((node) => fabric.switchesOf(node)).map((sw) => this.podOf(fabric.groupOf[sw])));
    if (this.revealed.size > mostRevealed) this.revealed.clear();
  }
}

/** The fabric as it is folded. A layout places its boxes. */
export class Diagram {
  /** @param {Folding} folding */
  constructor(folding) {
    const { fabric } = folding;
    /** @type {Box[]} */
    this.boxes = fabric.data.shape.groups.flatMap(({ members }, group) =>
      (folding.isOpen(group) ? members.map((sw) => [sw]) : [members]).map((switches) => ({
        switches,
        group,
        hosts: switches.flatMap((sw) => fabric.endsOf[sw].map((end) => end ^ 1).filter((end) => !fabric.isSwitch(fabric.nodeAt(end)))),
        x: 0, y: 0, width: 0, height: 0, angle: 0,
        patch: { top: 0, columns: 1, size: 0 },
      })),
    );
    /** @type {Box[]} by switch */
    this.boxOf = new Array(fabric.data.switches);
    for (const box of this.boxes) for (const sw of box.switches) this.boxOf[sw] = box;

    /** @type {Map<number, Bundle>} */
    const bundles = new Map();
    for (let link = 0; link < fabric.data.rates.length; link++) {
      const [a, b] = [this.boxOf[fabric.nodeAt(2 * link)], this.boxOf[fabric.nodeAt(2 * link + 1)]];
      if (!a || !b) continue;
      const [m, n] = [a.switches[0], b.switches[0]];
      const key = Math.min(m, n) * fabric.data.switches + Math.max(m, n);
      const bundle = bundles.get(key) ?? { a, b, links: [] };
      bundles.set(key, bundle);
      bundle.links.push(link);
    }
    this.bundles = [...bundles.values()];
  }
}

/**
 * Shares a length among a row of boxes, with a gap after each group.
 * @param {Box[]} boxes
 * @param {number} length
 * @returns {{middle: number, room: number}[]}
 */
export function shareOut(boxes, length) {
  const gap = boxes.every((box, i) => box.group !== boxes[i + 1]?.group) ? 0 : 0.3;
  let total = 0;
  const slots = boxes.map((box, i) => {
    const room = box.switches.length > 1 ? 1.25 : 1;
    const apart = (/** @type {Box | undefined} */ other) => (box.switches.length === 1 && other?.group !== box.group ? gap : 0);
    const middle = total + apart(boxes[i - 1]) + room / 2;
    total = middle + room / 2 + apart(boxes[i + 1]);
    return { middle, room };
  });
  return slots.map(({ middle, room }) => ({ middle: (middle * length) / total, room: (room * length) / total }));
}

/**
 * Returns the largest square cells of which a number fit a rectangle.
 * @param {number} count
 * @param {number} width
 * @param {number} height
 */
export function fitCells(count, width, height, largest = 12) {
  let best = { columns: 1, size: 0 };
  for (let columns = 1; columns <= count && width / columns >= best.size; columns++) {
    const size = Math.min(width / columns, height / Math.ceil(count / columns), largest);
    if (size > best.size || count % columns === 0 && size === best.size) best = { columns, size };
  }
  return best;
}

/**
 * Returns the characters that a box's label needs, with the count of a folded one.
 * @param {Fabric} fabric
 * @param {Box[]} boxes
 */
export function longestLabel(fabric, boxes) {
  return boxes.reduce((most, { switches }) => Math.max(most, fabric.shortName(switches[0]).length + (switches.length > 1 ? 4 : 0)), 0);
}
