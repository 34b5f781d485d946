// Following the switches' tables.
import { fromBase64, inflate } from '../../../../page/assets/data.js';
/** @import { Fabric } from './model.js' */
/** @import { Place } from './types.js' */

/**
 * @typedef {object} Path
 * @property {number[]} ends by which packets leave, in order
 * @property {number} lid
 * @property {string} [failure] why they do not arrive
 */

/**
 * Returns each switch's port for a LID.
 * @param {Fabric} fabric
 * @param {number} lid
 * @returns {Promise<(sw: number) => number>}
 */
async function portsFor({ data: { tables, tableWidth } }, lid) {
  const piece = tables[Math.floor(lid / tableWidth)];
  const rows = new Uint8Array(await inflate(fromBase64(piece)).arrayBuffer());
  return (sw) => rows[sw * tableWidth + (lid % tableWidth)];
}

/**
 * A host that is named without a port uses its first that has a link.
 * @param {Fabric} fabric
 * @param {Place} from
 * @param {Place} to
 * @returns {Promise<Path>}
 */
export async function findPath(fabric, from, to) {
  const { nodes, ends: { lid: lids } } = fabric.data;
  const portOf = (/** @type {Place} */ { node, end }) => (fabric.isSwitch(node) ? undefined : (end ?? fabric.endsOf[node].at(0)));
  const [first, last] = [portOf(from), portOf(to)];
  const lid = last === undefined ? nodes.lid[to.node] : lids[last];
  /** @type {number[]} */
  const ends = [];
  const fail = (/** @type {string} */ failure) => ({ ends, lid, failure });
  if (first === undefined && !fabric.isSwitch(from.node)) return fail(`${fabric.placeName(from)} has no link.`);
  if (lid === 0) return fail(`${fabric.placeName(to)} has no LID.`);
  if (from.node === to.node && first === last) return { ends, lid };

  const portAt = await portsFor(fabric, lid);
  const passed = new Set();
  let at = from.node;
  if (first !== undefined) {
    ends.push(first);
    at = fabric.nodeAt(first ^ 1);
  }
  while (fabric.isSwitch(at)) {
    const port = portAt(at);
    if (at === to.node && port === 0) return { ends, lid };
    if (passed.has(at)) return fail(`The route goes round in a circle, back to ${fabric.shortName(at)}.`);
    passed.add(at);
    const end = fabric.endAt(at, port);
    if (port === 0 || port === 255) return fail(`${fabric.shortName(at)} has no route to LID ${lid}.`);
    if (end === undefined) return fail(`${fabric.shortName(at)} sends LID ${lid} to port ${port}, which has no link.`);
    ends.push(end);
    at = fabric.nodeAt(end ^ 1);
  }
  const arrival = ends[ends.length - 1] ^ 1;
  return arrival === last ? { ends, lid } : fail(`The route ends at ${fabric.endName(arrival)}.`);
}
