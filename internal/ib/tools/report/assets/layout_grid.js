// A torus or mesh: its planes side by side. A link that wraps round, or leads to another plane, is a stub at each end.
import { clamp } from '../../../../page/assets/format.js';
import { fitCells } from './fold.js';
/** @import { Diagram } from './fold.js' */
/** @import { Fabric } from './model.js' */
/** @import { Box, Curve, Scene } from './types.js' */

/** Where a stub points for each axis, in turns of the clock. */
const stubTurns = [0, 0.25, 0.125, 0.375, 0.0625, 0.3125, 0.1875, 0.4375];

/**
 * @param {number[]} sizes
 * @param {number} cell
 */
export function coordinatesOf(sizes, cell) {
  return sizes.map((size) => {
    const coordinate = cell % size;
    cell = Math.floor(cell / size);
    return coordinate;
  });
}

/**
 * @param {Fabric} fabric
 * @param {Diagram} diagram
 * @param {number} width
 * @param {number} height
 * @returns {Scene}
 */
export function layOutGrid(fabric, { boxes }, width, height) {
  const { sizes = [], cells = [] } = fabric.data.shape;
  const [across, down] = sizes;
  const area = across * down;
  const regular = sizes.slice(2).reduce((product, size) => product * size, 1);
  const planes = regular + Math.ceil(cells.filter((cell) => cell < 0).length / area);
  const [gap, heading] = [28, planes > 1 ? 22 : 0];

  let [columns, pitch] = [1, 0];
  for (let n = 1; n <= planes; n++) {
    const fit = Math.min(((width - gap) / n - gap) / across, ((height - 12) / Math.ceil(planes / n) - heading - 4) / down);
    if (fit > pitch) [columns, pitch] = [n, fit];
  }
  pitch = Math.max(pitch, 1);
  const wide = clamp(((width - gap) / columns - gap) / across, pitch, 1.5 * pitch);
  const [planeWidth, planeHeight] = [across * wide + gap, down * pitch + heading + 4];
  const corner = (/** @type {number} */ plane) => ({
    x: (width - columns * planeWidth + gap) / 2 + (plane % columns) * planeWidth,
    y: (height - Math.ceil(planes / columns) * planeHeight) / 2 + Math.floor(plane / columns) * planeHeight + heading,
  });

  let spare = regular * area;
  const side = Math.min(pitch * (pitch > 40 ? 0.58 : 0.42), 96);
  for (const box of boxes) {
    const cell = cells[box.switches[0]] < 0 ? spare++ : cells[box.switches[0]];
    const { x, y } = corner(Math.floor(cell / area));
    Object.assign(box, { x: x + ((cell % across) + 0.5) * wide, y: y + (Math.floor((cell % area) / across) + 0.5) * pitch, width: side, height: side, angle: 0 });
    const label = side >= 26 ? side * 0.45 : 0;
    const patch = fitCells(box.hosts.length, side * 0.8, side * 0.8 - label, 9);
    box.patch = { top: (label - Math.ceil(box.hosts.length / patch.columns) * patch.size) / 2, ...patch };
  }

  /** Returns the axis along which two boxes are neighbours, the direction from a, and whether the link is drawn whole. */
  const step = (/** @type {Box} */ a, /** @type {Box} */ b) => {
    if (cells[a.switches[0]] < 0 || cells[b.switches[0]] < 0) return undefined;
    const [from, to] = [a, b].map((box) => coordinatesOf(sizes, cells[box.switches[0]]));
    const axes = sizes.map((_, axis) => axis).filter((axis) => from[axis] !== to[axis]);
    const [axis, distance] = [axes[0], to[axes[0]] - from[axes[0]]];
    if (axes.length !== 1 || (Math.abs(distance) !== 1 && Math.abs(distance) !== sizes[axis] - 1)) return undefined;
    return { axis, direction: Math.abs(distance) === 1 ? distance : -Math.sign(distance), whole: axis < 2 && Math.abs(distance) === 1 };
  };
  /** @type {(box: Box, axis: number, direction: number) => Curve} */
  const stub = ({ x, y }, axis, direction) => {
    const [angle, length] = [2 * Math.PI * stubTurns[axis % stubTurns.length], direction * pitch * (axis < 2 ? 0.48 : 0.62)];
    const [dx, dy] = [length * Math.cos(angle) * (axis ? 1 : wide / pitch), length * Math.sin(angle)];
    return [x, y, x + dx / 2, y + dy / 2, x + dx, y + dy];
  };

  return {
    curve(a, b) {
      if (a === b) return [a.x - side / 2, a.y, a.x - side * 1.3, a.y - side * 1.3, a.x, a.y - side / 2];
      const bow = step(a, b)?.whole ? 0 : Math.min(0.2, (1.2 * pitch + 20) / Math.hypot(b.x - a.x, b.y - a.y));
      return [a.x, a.y, (a.x + b.x) / 2 + bow * (b.y - a.y), (a.y + b.y) / 2 - bow * (b.x - a.x), b.x, b.y];
    },
    stubs(a, b) {
      const way = step(a, b);
      return way && !way.whole ? [stub(a, way.axis, way.direction), stub(b, way.axis, -way.direction)] : undefined;
    },
    captions: Array.from({ length: planes > 1 ? planes : 0 }, (_, plane) => ({
      text: plane < regular ? `Plane ${coordinatesOf(sizes.slice(2), plane).join(', ')}` : 'Off the grid',
      x: corner(plane).x + 2,
      y: corner(plane).y - 9,
    })),
    crowding: 0,
  };
}
