// Drawing a picture on a canvas.
import { clamp } from '../../../../page/assets/format.js';
import { heatOf, linkValue } from './model.js';
import { pointOn } from './picture.js';
/** @import { Palette } from '../../../../page/assets/theme.js' */
/** @import { Picture } from './picture.js' */
/** @import { Box, Curve, Focus } from './types.js' */

export class Painter {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Palette} palette
   * @param {Picture} picture
   * @param {Focus} focus
   */
  constructor(context, palette, picture, focus) {
    this.context = context;
    this.palette = palette;
    this.picture = picture;
    this.focus = focus;
    this.nodes = new Set(focus.nodes);
    this.links = new Set(focus.ends.map((end) => end >> 1));
  }

  /** @param {{x: number, y: number, width: number, height: number}} window the part that is seen */
  paint({ x, y, width, height }) {
    const { context, palette, picture } = this;
    context.translate(-x, -y);
    context.textBaseline = 'middle';
    context.lineCap = 'round';
    this.wires();
    this.focusedWires();
    const margin = 200;
    for (const box of picture.diagram.boxes) {
      if (box.x > x - margin && box.x < x + width + margin && box.y > y - margin && box.y < y + height + margin) this.box(box);
    }
    context.font = `600 11px ${palette.font}`;
    context.fillStyle = palette.faint;
    context.textAlign = 'left';
    for (const caption of picture.scene.captions) context.fillText(caption.text, caption.x, caption.y);
  }

  /** @param {Curve[]} curves */
  stroke(curves) {
    const { context } = this;
    context.beginPath();
    for (const [x0, y0, x1, y1, x2, y2] of curves) {
      context.moveTo(x0, y0);
      context.quadraticCurveTo(x1, y1, x2, y2);
    }
    context.stroke();
  }

  /** The more wires cross, the fainter they are, but for the few that are hotter than nearly all others. */
  wires() {
    const { context, palette, picture: { wires, scene, diagram } } = this;
    const usual = wires[Math.max(Math.floor(wires.length / 2), wires.length - 300)]?.heat ?? 0;
    const range = Math.max((wires.at(-1)?.heat ?? 0) - usual, 0.25);
    const faintest = clamp(11 / Math.sqrt(scene.crowding + 1), 0.1, 1);
    const thinnest = scene.crowding ? (scene.crowding < 100 ? 1.5 : 1) : clamp(diagram.boxes[0]?.width / 7, 1, 3.5);
    for (const { heat, curves, bundle } of wires) {
      const stress = clamp((heat - usual) / range, 0, 1);
      const alone = bundle.a.group === bundle.b.group || (bundle.links.length > 1 && bundle.a.x === bundle.b.x);
      const opacity = Math.max(faintest + (1 - faintest) * stress, alone ? 0.7 : 0);
      context.globalAlpha = opacity * (this.links.size ? 0.35 : 1);
      context.strokeStyle = palette.of(heat);
      context.lineWidth = thinnest + stress * 0.9 + (bundle.links.length >= 32 ? 2 : 0);
      this.stroke(curves);
    }
    context.globalAlpha = 1;
  }

  focusedWires() {
    const { context, palette, focus, picture: { fabric, diagram, scene, layer } } = this;
    const width = focus.ends.length <= 40 && focus.route ? 3.5 : focus.ends.length <= 4 ? 3 : 1.3;
    const drawn = new Set();
    for (const end of [...focus.ends].sort((a, b) => linkValue(layer, b) - linkValue(layer, a))) {
      const [a, b] = [diagram.boxOf[fabric.nodeAt(end)], diagram.boxOf[fabric.nodeAt(end ^ 1)]];
      const pair = a && b && `${a.switches[0]} ${b.switches[0]}`;
      if (!pair || drawn.has(pair)) continue;
      drawn.add(pair);
      const curve = scene.curve(a, b);
      const colour = palette.of(heatOf(layer, focus.route ? layer.values[end] : linkValue(layer, end)));
      if (focus.ends.length <= 300) {
        context.strokeStyle = width > 2 ? palette.ink : palette.edge;
        context.lineWidth = width + (width > 2 ? 2 : 0.8);
        this.stroke([curve]);
      }
      context.strokeStyle = colour;
      context.lineWidth = width;
      this.stroke([curve]);
      if (focus.route) this.arrow(curve);
    }
  }

  /** @param {Curve} curve */
  arrow(curve) {
    const { context } = this;
    const [from, to] = [pointOn(curve, 0.49), pointOn(curve, 0.51)];
    const size = clamp(Math.hypot(curve[4] - curve[0], curve[5] - curve[1]) / 5, 3, 7);
    context.save();
    context.translate(to.x, to.y);
    context.rotate(Math.atan2(to.y - from.y, to.x - from.x));
    context.beginPath();
    context.moveTo(size, 0);
    context.lineTo(-size, size);
    context.lineTo(-size, -size);
    context.fillStyle = this.palette.ink;
    context.fill();
    context.restore();
  }

  /** @param {Box} box */
  box(box) {
    const { context, palette } = this;
    const { width, height, switches } = box;
    const chosen = switches.some((sw) => this.nodes.has(sw));
    context.save();
    context.translate(box.x, box.y);
    context.rotate(box.angle);
    context.lineWidth = chosen ? 2 : Math.min(1, width / 8);
    context.strokeStyle = chosen ? palette.accent : palette.edge;
    context.fillStyle = chosen ? palette.chosen : palette.box;
    // A folded group looks like a pile.
    const pile = switches.length > 1 ? Math.min(3, width / 6) : 0;
    for (const shift of pile ? [pile / 2, -pile / 2] : [0]) {
      context.beginPath();
      context.roundRect((pile - width) / 2 + shift, (pile - height) / 2 - shift, width - pile, height - pile, Math.min(4, width / 4));
      context.fill();
      context.stroke();
    }
    this.hosts(box);
    this.badge(box);
    context.translate(-pile / 2, pile / 2);
    this.label(box);
    context.restore();
  }

  /** @param {Box} box */
  hosts({ hosts, patch: { top, columns, size } }) {
    const { context, palette, picture: { fabric, layer } } = this;
    const side = size < 2 ? size : size - clamp(size / 5, 0.6, 1.5);
    const corner = (/** @type {number} */ i) => [((i % columns) - columns / 2) * size + (size - side) / 2, top + Math.floor(i / columns) * size];
    hosts.forEach((end, i) => {
      const [x, y] = corner(i);
      context.globalAlpha = this.links.size && !this.links.has(end >> 1) ? 0.5 : 1;
      context.fillStyle = palette.of(heatOf(layer, linkValue(layer, end)));
      context.fillRect(x, y, side, side);
    });
    context.globalAlpha = 1;
    context.strokeStyle = palette.ink;
    context.lineWidth = 2;
    hosts.forEach((end, i) => {
      if (!this.nodes.has(fabric.nodeAt(end))) return;
      const [x, y] = corner(i);
      context.strokeRect(x - 1, y - 1, side + 2, side + 2);
    });
  }

  /**
   * Marks a box that a finding names: with a disc for an error, and a triangle for a warning.
   * @param {Box} box
   */
  badge({ switches, width, height }) {
    const { context, palette, picture: { fabric } } = this;
    const severities = switches.map((sw) => fabric.data.findings[fabric.findingsOf[sw][0]]?.severity);
    const [size, x, y] = [clamp(width / 4, 2, 4.5), width / 2 - Math.min(width / 4, 2), -height / 2];
    context.beginPath();
    if (severities.includes('error')) {
      context.fillStyle = palette.error;
      context.arc(x, y, size, 0, 2 * Math.PI);
    } else if (severities.includes('warning')) {
      context.fillStyle = palette.warning;
      context.moveTo(x, y - 1.2 * size);
      context.lineTo(x + 1.1 * size, y + 0.8 * size);
      context.lineTo(x - 1.1 * size, y + 0.8 * size);
    }
    context.fill();
  }

  /** @param {Box} box */
  label({ switches, width, height, angle, hosts }) {
    const { context, palette, picture: { fabric } } = this;
    const [along, across] = [Math.max(width, height) - 6, Math.min(width, height)];
    const square = width === height && fabric.data.shape.kind === 'grid';
    if (across < (square ? 26 : 8.5) || along < 18) return;
    if (height > width) context.rotate(Math.sin(angle) >= 0 ? -Math.PI / 2 : Math.PI / 2);
    context.font = `${across < 12 ? 8.5 : across < 32 && (square || across < 15) ? 9.5 : 11}px ${palette.font}`;
    context.fillStyle = palette.ink;
    context.textAlign = 'center';
    // Names in one fabric differ most at their ends.
    const more = switches.length > 1 ? ` +${switches.length - 1}` : '';
    const name = [...fabric.shortName(switches[0])].slice(-64);
    let text = name.join('') + more;
    while (name.length > 1 && context.measureText(text).width > along) {
      name.shift();
      text = `…${name.join('')}${more}`;
    }
    context.fillText(text, 0, square && hosts.length ? -height * 0.22 : 0.5, along);
  }
}
