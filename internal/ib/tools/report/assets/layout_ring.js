// A dragonfly, or a fabric without a shape: switches round a circle, cables inside it and hosts outside.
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
export function layOutRing(fabric, { boxes, bundles }, width, height) {
  const [x, y, outer] = [width / 2, height / 2, Math.max(Math.min(width, height) / 2 - 10, 60)];
  const hostsDepth = Math.min(outer / 9, 60);
  const longest = longestLabel(fabric, boxes);
  const labelled = clamp(6.2 * longest + 12, 30, outer / 4);
  const depth = (2 * Math.PI * (outer - hostsDepth - labelled)) / boxes.length >= 10 ? labelled : 12;
  const inner = outer - hostsDepth - depth - 4;

  const slots = shareOut(boxes, 2 * Math.PI);
  boxes.forEach((box, i) => {
    const room = slots[i].room * inner;
    box.angle = slots[i].middle + Math.PI;
    box.x = x - Math.sin(box.angle) * (inner + depth / 2);
    box.y = y + Math.cos(box.angle) * (inner + depth / 2);
    box.width = Math.min(room - clamp(room / 10, 0.3, 4), 24);
    box.height = depth;
    box.patch = { top: depth / 2 + 4, ...fitCells(box.hosts.length, Math.min(room, 60), hostsDepth, 9) };
  });

  /** @type {(a: Box, b: Box) => Curve} */
  const curve = (a, b) => {
    const spread = a === b ? a.width / 2.5 / inner : 0;
    const [from, to] = [a.angle - spread, b.angle + spread];
    const turn = ((to - from + 3 * Math.PI) % (2 * Math.PI)) - Math.PI;
    // Short chords bow well inwards, so that they stay apart from the ring and from each other.
    const reach = inner * Math.cos(turn / 2) * (1 - 0.6 * Math.sqrt(Math.abs(turn) / Math.PI)) - 8 * Math.cos(turn / 2);
    const middle = from + turn / 2;
    return [
      x - Math.sin(from) * inner, y + Math.cos(from) * inner,
      x - Math.sin(middle) * reach, y + Math.cos(middle) * reach,
      x - Math.sin(to) * inner, y + Math.cos(to) * inner,
    ];
  };
  return { curve, captions: [], crowding: bundles.length };
}
