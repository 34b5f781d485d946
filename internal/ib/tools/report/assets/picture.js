// A diagram that is laid out and coloured: what is where, and what to say about it.
import { counted } from '../../../../page/assets/format.js';
import { layOutGrid } from './layout_grid.js';
import { layOutRing } from './layout_ring.js';
import { layOutTree } from './layout_tree.js';
import { heatOf, hottestEnd, linkValue, valueText } from './model.js';
/** @import { Diagram } from './fold.js' */
/** @import { Fabric } from './model.js' */
/** @import { Box, Bundle, Curve, Layer } from './types.js' */

/** @typedef {{bundle: Bundle, end: number, heat: number, curves: Curve[]}} Wire */

/** @typedef {{box: Box} | {host: number} | {wire: Wire}} Hit A host is known by its end. */

export class Picture {
  /**
   * @param {Fabric} fabric
   * @param {Diagram} diagram
   * @param {Layer} layer
   * @param {number} width
   * @param {number} height
   */
  constructor(fabric, diagram, layer, width, height) {
    this.fabric = fabric;
    this.diagram = diagram;
    this.layer = layer;
    this.width = width;
    this.height = height;
    const layOut = { tree: layOutTree, grid: layOutGrid, ring: layOutRing }[fabric.data.shape.kind];
    const scene = (this.scene = layOut(fabric, diagram, width, height));
    /** @type {Wire[]} The hottest come last, and so lie on top. A bundle is as hot as its hottest cable. */
    this.wires = diagram.bundles
      .map((bundle) => {
        const { a, b, links } = bundle;
        const end = hottestEnd(layer, links);
        return { bundle, end, heat: heatOf(layer, layer.values[end]), curves: scene.stubs?.(a, b) ?? [scene.curve(a, b)] };
      })
      .sort((p, q) => p.heat - q.heat);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Hit | undefined}
   */
  at(x, y) {
    for (const box of this.diagram.boxes) {
      const [sin, cos] = [Math.sin(box.angle), Math.cos(box.angle)];
      const [u, v] = [(x - box.x) * cos + (y - box.y) * sin, (y - box.y) * cos - (x - box.x) * sin];
      const { top, columns, size } = box.patch;
      const [column, row] = [Math.floor(u / size + columns / 2), Math.floor((v - top) / size)];
      const inside = Math.abs(u) <= box.width / 2 + 1 && Math.abs(v) <= box.height / 2 + 1;
      const host = column >= 0 && column < columns && row >= 0 ? box.hosts.at(row * columns + column) : undefined;
      if (host !== undefined && (!inside || size >= 5)) return { host };
      if (inside) return { box };
    }
    const wire = this.wires.findLast(({ curves }) => curves.some((curve) => passesNear(curve, x, y)));
    return wire && { wire };
  }

  /**
   * @param {Hit} hit
   * @returns {string[]}
   */
  describe(hit) {
    const { fabric, layer } = this;
    const reading = (/** @type {number} */ end) => `${layer.name}: ${valueText(layer, linkValue(layer, end))}`;
    const cable = (/** @type {number} */ end) => `${fabric.endName(end)} → ${fabric.endName(end ^ 1)}`;
    if ('host' in hit) return [fabric.name(fabric.nodeAt(hit.host)), `On ${fabric.endName(hit.host ^ 1)}`, reading(hit.host)];
    if ('wire' in hit) {
      const { end, bundle: { links } } = hit.wire;
      return [cable(end), reading(end), links.length > 1 ? `The highest of ${counted(links.length, 'cable')}` : fabric.data.rates[end >> 1]];
    }
    const { switches, hosts } = hit.box;
    const [first, last] = [switches[0], switches[switches.length - 1]];
    const findings = new Set(switches.flatMap((sw) => fabric.findingsOf[sw])).size;
    const counts = [hosts.length > 0 && counted(hosts.length, 'host port'), findings > 0 && counted(findings, 'finding')];
    if (switches.length === 1) return [fabric.name(first), [counted(fabric.endsOf[first].length, 'link'), ...counts].filter(Boolean).join(', ')];
    return [`${fabric.shortName(first)} … ${fabric.shortName(last)}`, [`${switches.length} switches, folded`, ...counts].filter(Boolean).join(', ')];
  }

  /**
   * Returns the box to which an arrow key leads.
   * @param {Box} from
   * @param {[number, number]} direction
   */
  beside(from, [dx, dy]) {
    const { boxes } = this.diagram;
    if (this.fabric.data.shape.kind === 'ring') return boxes[(boxes.indexOf(from) + dx + dy + boxes.length) % boxes.length];
    let [best, least] = [from, Infinity];
    for (const box of boxes) {
      const [ahead, aside] = [(box.x - from.x) * dx + (box.y - from.y) * dy, Math.abs((box.x - from.x) * dy + (box.y - from.y) * dx)];
      const cost = dx ? ahead : 1000 * ahead + aside;
      if (ahead > 0.01 && (dy || aside < 0.01) && cost < least) [best, least] = [box, cost];
    }
    return best;
  }
}

/**
 * @param {Curve} curve
 * @param {number} t from 0 at its start to 1 at its end
 */
export function pointOn([x0, y0, x1, y1, x2, y2], t) {
  const s = 1 - t;
  return { x: s * s * x0 + 2 * s * t * x1 + t * t * x2, y: s * s * y0 + 2 * s * t * y1 + t * t * y2 };
}

/**
 * @param {Curve} curve
 * @param {number} x
 * @param {number} y
 */
function passesNear(curve, x, y, near = 3, pieces = 16) {
  const [x0, y0, x1, y1, x2, y2] = curve;
  if (x < Math.min(x0, x1, x2) - near || x > Math.max(x0, x1, x2) + near) return false;
  if (y < Math.min(y0, y1, y2) - near || y > Math.max(y0, y1, y2) + near) return false;
  for (let i = 1, p = pointOn(curve, 0); i <= pieces; i++) {
    const q = pointOn(curve, i / pieces);
    const [dx, dy] = [q.x - p.x, q.y - p.y];
    const t = Math.max(0, Math.min(1, ((x - p.x) * dx + (y - p.y) * dy) / (dx * dx + dy * dy)));
    if ((p.x + t * dx - x) ** 2 + (p.y + t * dy - y) ** 2 <= near * near) return true;
    p = q;
  }
  return false;
}
