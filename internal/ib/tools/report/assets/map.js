// The drawing as the reader handles it: zooming, moving, pointing and the keyboard.
import { arrowKeys, freshContext, oncePerFrame, plainKey } from '../../../../page/assets/canvas.js';
import { announce, byId, hideTip, showTip } from '../../../../page/assets/dom.js';
import { clamp } from '../../../../page/assets/format.js';
import { Palette } from '../../../../page/assets/theme.js';
import { Diagram } from './fold.js';
import { Painter } from './paint.js';
import { Picture } from './picture.js';
/** @import { Folding } from './fold.js' */
/** @import { Hit } from './picture.js' */
/** @import { Focus, Layer, Place } from './types.js' */

const deepestZoom = 32;

export class FabricMap {
  canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
  redraw = oncePerFrame(() => this.draw());
  zoom = 1;
  /** The corner of what is seen, in the picture. */
  x = 0;
  y = 0;
  /** The GUID of a switch in the box that the keyboard is at. */
  cursor = '';
  /** @type {Focus} */
  focus = { nodes: [], ends: [], reveal: [] };

  /**
   * @param {Folding} folding
   * @param {Layer} layer
   * @param {(place?: Place) => void} choose
   */
  constructor(folding, layer, choose) {
    this.folding = folding;
    this.layer = layer;
    this.choose = choose;
    this.diagram = new Diagram(folding);
    this.picture = this.layOut();
    new ResizeObserver(() => this.zoomBy(1)).observe(this.canvas);
    this.canvas.addEventListener('keydown', (event) => this.press(event));
    this.canvas.addEventListener('focus', () => this.placeCursor(true));
    this.canvas.addEventListener('blur', () => this.placeCursor(false));
    this.followPointer();
  }

  /**
   * @param {Layer} layer
   * @param {Focus} focus
   */
  show(layer, focus) {
    this.layer = layer;
    this.focus = focus;
    this.refold();
  }

  refold() {
    this.diagram = new Diagram(this.folding);
    this.zoomBy(1);
  }

  /** A tree only grows wider, so that all its levels stay in sight. */
  layOut() {
    const { folding: { fabric }, canvas, zoom } = this;
    const height = canvas.clientHeight * (fabric.data.shape.kind === 'tree' ? 1 : zoom);
    return new Picture(fabric, this.diagram, this.layer, Math.max(canvas.clientWidth * zoom, 200), Math.max(height, 200));
  }

  /**
   * Keeps the point x, y of the canvas where it is.
   * @param {number} factor
   */
  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.picture;
    this.zoom = clamp(this.zoom * factor, 1, deepestZoom);
    this.picture = this.layOut();
    this.moveTo(((this.x + x) * this.picture.width) / before.width - x, ((this.y + y) * this.picture.height) / before.height - y);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  moveTo(x, y) {
    this.x = clamp(x, 0, this.picture.width - this.canvas.clientWidth);
    this.y = clamp(y, 0, this.picture.height - this.canvas.clientHeight);
    this.redraw();
  }

  /**
   * Moves until a switch is in sight.
   * @param {number} sw
   */
  bringIn(sw, margin = 40) {
    const { x, y } = this.diagram.boxOf[sw];
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const seen = x > this.x + margin && x < this.x + width - margin && y > this.y + margin && y < this.y + height - margin;
    if (!seen && this.zoom > 1) this.moveTo(x - width / 2, y - height / 2);
  }

  draw() {
    const { canvas, x, y } = this;
    new Painter(freshContext(canvas), new Palette(), this.picture, this.focus).paint({ x, y, width: canvas.clientWidth, height: canvas.clientHeight });
    this.placeCursor(false);
  }

  cursorBox() {
    return this.diagram.boxOf[this.folding.fabric.byGUID.get(this.cursor) ?? -1] ?? this.diagram.boxes.at(0);
  }

  /** @param {boolean} tell */
  placeCursor(tell) {
    const [ring, box] = [byId('cursor'), this.cursorBox()];
    ring.hidden = !box || !this.canvas.matches(':focus-visible');
    if (ring.hidden) return hideTip();
    const [x, y] = [box.x - this.x, box.y - this.y];
    Object.assign(ring.style, {
      width: `${box.width + 8}px`,
      height: `${box.height + 8}px`,
      transform: `translate(${x}px, ${y}px) translate(-50%, -50%) rotate(${box.angle}rad)`,
    });
    const [lines, { right, bottom }] = [this.picture.describe({ box }), ring.getBoundingClientRect()];
    showTip(lines, right - 10, bottom - 10);
    if (tell) announce(lines);
  }

  /** @param {Hit | undefined} hit */
  activate(hit) {
    const { fabric } = this.folding;
    if (!hit) return this.choose();
    if ('host' in hit) return this.choose({ node: fabric.nodeAt(hit.host) });
    if ('wire' in hit) return this.choose({ node: fabric.nodeAt(hit.wire.end), end: hit.wire.end });
    const { switches, group } = hit.box;
    this.cursor = fabric.data.nodes.guid[switches[0]];
    if (switches.length === 1) return this.choose({ node: switches[0] });
    this.folding.set(group, true);
    this.refold();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const [key, box] = [plainKey(event), this.cursorBox()];
    const direction = arrowKeys[key];
    if (!box) return;
    if (direction) {
      const [sw] = this.picture.beside(box, direction).switches;
      this.cursor = this.folding.fabric.data.nodes.guid[sw];
      this.bringIn(sw);
    } else if (key === 'Enter' || key === ' ') {
      this.activate({ box });
    } else if (key.toLowerCase() === 'f') {
      this.folding.set(box.group, false);
      this.refold();
    } else if (['+', '=', '-', '0'].includes(key)) {
      this.zoomBy(key === '0' ? 0 : key === '-' ? 1 / 1.5 : 1.5, box.x - this.x, box.y - this.y);
    } else {
      return;
    }
    event.preventDefault();
    this.placeCursor(true);
  }

  followPointer() {
    const { canvas } = this;
    const under = (/** @type {MouseEvent} */ event) => this.picture.at(event.offsetX + this.x, event.offsetY + this.y);
    let grip = { x: 0, y: 0, left: 0, top: 0, moved: false };
    canvas.addEventListener('pointerdown', (event) => {
      grip = { x: event.clientX, y: event.clientY, left: this.x, top: this.y, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', (event) => {
      const [dx, dy] = [event.clientX - grip.x, event.clientY - grip.y];
      if (canvas.hasPointerCapture(event.pointerId)) {
        grip.moved ||= Math.hypot(dx, dy) > 4;
        if (grip.moved) this.moveTo(grip.left - dx, grip.top - dy);
        return;
      }
      const hit = under(event);
      canvas.style.cursor = hit ? 'pointer' : this.zoom > 1 ? 'grab' : '';
      if (hit) showTip(this.picture.describe(hit), event.clientX, event.clientY);
      else hideTip();
    });
    canvas.addEventListener('pointerleave', hideTip);
    canvas.addEventListener('click', (event) => {
      if (!grip.moved) this.activate(under(event));
    });
    // A wheel turns faster than a large fabric is laid out.
    let wheel = { turn: 0, x: 0, y: 0 };
    const turn = oncePerFrame(() => {
      this.zoomBy(Math.exp(-wheel.turn / 400), wheel.x, wheel.y);
      wheel.turn = 0;
    });
    canvas.addEventListener('wheel', (event) => {
      event.preventDefault();
      wheel = { turn: wheel.turn + event.deltaY, x: event.offsetX, y: event.offsetY };
      turn();
    }, { passive: false });
  }
}
