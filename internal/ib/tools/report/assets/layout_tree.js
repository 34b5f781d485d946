// A tree: a row for each level, with the hosts below their leaves.
import { clamp } from '../../../../page/assets/format.js';
import { fitCells, longestLabel, shareOut } from './fold.js';
/** @import { Diagram } from './fold.js' */
/** @import { Fabric } from './model.js' */
/** @import { Box, Curve, Scene } from './types.js' */

/**
 * @param {Fabric} fabric
 * @param {Diagram} diagram
 * @param {number} width
 * @param {number} height
 * @returns {Scene}
 */
export function layOutTree(fabric, { boxes, bundles }, width, height) {
  const { groups } = fabric.data.shape;
  const levels = (groups.at(-1)?.level ?? 0) + 1;
  const [left, right, above, below] = [62, 14, 30, 14];
  const longest = longestLabel(fabric, boxes);

  const rows = Array.from({ length: levels }, (_, level) => {
    const row = boxes.filter((box) => groups[box.group].level === level);
    const slots = shareOut(row, width - left - right);
    const narrowest = slots.reduce((least, { room }) => Math.min(least, room), Infinity);
    const label = 6.2 * Math.min(longest, 24) + 14;
    const upright = narrowest < label + 4;
    const boxHeight = upright ? clamp(label, 34, (0.42 * height) / levels) : 28;
    row.forEach((box, i) => {
      const { middle, room } = slots[i];
      const boxWidth = upright ? Math.min(room - clamp(room / 8, 0.5, 4), 26) : Math.min(room - 4, label + 24);
      Object.assign(box, { x: left + middle, width: boxWidth, height: boxHeight, angle: 0 });
      box.patch = { top: boxHeight / 2 + 6, ...fitCells(box.hosts.length, Math.min(room - clamp(room / 6, 0.5, 8), 110), level ? 18 : height / 5.5, level ? 7 : 12) };
      if (level > 0) box.patch.top = -boxHeight / 2 - 3 - patchHeight(box);
    });
    return { row, boxHeight };
  });

  const hostsHeight = rows[0].row.reduce((most, box) => Math.max(most, patchHeight(box)), 0);
  const bottom = levels > 1 ? height - below - hostsHeight - 6 - rows[0].boxHeight / 2 : height / 2;
  const top = above + rows[levels - 1].boxHeight / 2;
  // Cables within a pod say little once it is folded, so the upper levels get more of the room.
  const levelY = (/** @type {number} */ level) => bottom - (bottom - top) * (level / Math.max(levels - 1, 1)) ** 1.25;
  rows.forEach(({ row }, level) => row.forEach((box) => (box.y = levelY(level))));

  const names = levels <= 3 ? ['Leaves', 'Spines', 'Cores'] : rows.map((_, level) => (level ? `Level ${level + 1}` : 'Leaves'));
  const captions = boxes.length ? rows.map((_, level) => ({ text: names[level], x: 12, y: levelY(level) })) : [];
  if (hostsHeight > 0) captions.push({ text: 'Hosts', x: 12, y: bottom + rows[0].boxHeight / 2 + 6 + Math.max(hostsHeight / 2, 6) });
  return { curve: treeCurve, captions, crowding: bundles.length };
}

/** @param {Box} box */
function patchHeight({ hosts, patch }) {
  return Math.ceil(hosts.length / patch.columns) * patch.size;
}

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Curve}
 */
function treeCurve(a, b) {
  if (a.y === b.y) {
    const [y, spread] = [a.y - a.height / 2, a === b ? a.width / 3 : 0];
    return [a.x - spread, y, (a.x + b.x) / 2, y - clamp(Math.abs(a.x - b.x) / 3, 24, 56), b.x + spread, y];
  }
  const down = Math.sign(b.y - a.y);
  const [from, to] = [a.y + (down * a.height) / 2, b.y - (down * b.height) / 2];
  return [a.x, from, (a.x + b.x) / 2, (from + to) / 2, b.x, to];
}
