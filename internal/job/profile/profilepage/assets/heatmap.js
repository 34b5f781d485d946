// The heat map of who sends how much to whom.
import { arrowKeys, freshContext, plainKey } from '../../../../page/assets/canvas.js';
import { announce, byId, choices, el, fill, hideTip, showTip } from '../../../../page/assets/dom.js';
import { byteSize, clamp, counted, number } from '../../../../page/assets/format.js';
import { Palette, rampLegend } from '../../../../page/assets/theme.js';
import { Cells } from './cells.js';
/** @import { Profile } from './types.js' */

const axisRoom = 48;
const fewestCells = 16;
const heaviest = 12;

export class HeatMap {
  canvas = /** @type {HTMLCanvasElement} */ (byId('heat'));
  between = 'Ranks';
  measure = 'Bytes';
  /** @type {[number, number]} the sender and receiver that the keyboard is at */
  cursor = [0, 0];

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.matrix = profile.byRank;
    this.span = this.matrix.size;
    this.cells = new Cells(this.matrix, this.span, 0, 0);
    const { canvas } = this;
    new ResizeObserver(() => this.draw()).observe(canvas);
    byId('closer').addEventListener('click', () => this.zoomBy(2));
    byId('further').addEventListener('click', () => this.zoomBy(1 / 2));
    byId('whole').addEventListener('click', () => this.zoomBy(0));
    canvas.addEventListener('pointermove', (event) => {
      const pair = this.under(event);
      if (pair) showTip(this.describe(pair), event.clientX, event.clientY);
      else hideTip();
    });
    canvas.addEventListener('pointerleave', hideTip);
    canvas.addEventListener('click', (event) => {
      this.cursor = this.under(event) ?? this.cursor;
      this.zoomBy(event.shiftKey ? 1 / 4 : 4);
    });
    canvas.addEventListener('keydown', (event) => this.press(event));
    canvas.addEventListener('focus', () => this.tell());
    canvas.addEventListener('blur', () => this.tell());
  }

  /**
   * Puts the cursor in the middle, as far as the edges allow.
   * @param {number} factor
   */
  zoomBy(factor) {
    const { size, block } = this.matrix;
    this.span = clamp(Math.ceil(this.span / factor), Math.min(fewestCells * block, size), size);
    this.cells = new Cells(this.matrix, this.span, ...this.cursor);
    hideTip();
    this.draw();
  }

  side() {
    return (this.canvas.clientWidth - axisRoom - 2) / this.cells.count;
  }

  /** @param {MouseEvent} event */
  under({ offsetX, offsetY }) {
    const [row, column] = [offsetY, offsetX].map((offset) => Math.floor((offset - axisRoom) / this.side()));
    const { count } = this.cells;
    return Math.min(row, column) >= 0 && Math.max(row, column) < count ? this.cells.pairOf(row * count + column) : undefined;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const key = plainKey(event);
    const direction = arrowKeys[key];
    const factor = { Enter: 4, '+': 2, '=': 2, '-': 1 / 2, 0: 0, Escape: 0 }[key];
    if (direction) {
      const move = (/** @type {number} */ at, /** @type {number} */ way) =>
        clamp(at + way * this.cells.step * (event.shiftKey ? 10 : 1), 0, this.matrix.size - 1);
      this.cursor = [move(this.cursor[0], direction[1]), move(this.cursor[1], direction[0])];
      if (this.cells.indexOf(...this.cursor) < 0) this.zoomBy(1);
    } else if (factor === undefined) {
      return;
    } else {
      this.zoomBy(factor);
    }
    event.preventDefault();
    this.tell();
  }

  tell() {
    this.draw();
    if (!this.canvas.matches(':focus-visible')) return hideTip();
    const [lines, { left, top }, [x, y]] = [this.describe(this.cursor), this.canvas.getBoundingClientRect(), this.cornerOf(this.cells.indexOf(...this.cursor))];
    showTip(lines, left + x + this.side(), top + y + this.side());
    announce(lines);
  }

  /** @param {number} first of a cell's senders or receivers */
  nameOf(first) {
    const last = Math.min(first + this.cells.step, this.matrix.size) - 1;
    const name = (/** @type {number} */ i) => (this.between === 'Hosts' ? this.profile.hosts[i] : String(i));
    return last > first ? `${name(first)}–${name(last)}` : name(first);
  }

  /** @param {[number, number]} pair */
  describe(pair) {
    const { cells, profile: { hosts, ranks } } = this;
    const cell = cells.indexOf(...pair);
    const [sender, receiver] = cells.pairOf(cell);
    return [
      `From ${this.nameOf(sender)} to ${this.nameOf(receiver)}`,
      cells.messages[cell] ? `${byteSize(cells.bytes[cell])} in ${counted(cells.messages[cell], 'message')}` : 'Nothing',
      ...(this.between === 'Ranks' && cells.step === 1 ? [`${hosts[ranks[sender].host]} → ${hosts[ranks[receiver].host]}`] : []),
    ];
  }

  /** @param {number} cell */
  cornerOf(cell) {
    return [cell % this.cells.count, Math.floor(cell / this.cells.count)].map((index) => axisRoom + index * this.side());
  }

  draw() {
    const { canvas, cells } = this;
    const [context, palette, side] = [freshContext(canvas), new Palette(), this.side()];
    const values = this.measure === 'Bytes' ? cells.bytes : cells.messages;
    const used = [...values.keys()].filter((cell) => cells.messages[cell] > 0).sort((a, b) => values[b] - values[a]);
    // The scale is logarithmic, and spans at least a factor of ten, so that small differences look small.
    const high = Math.max(values[used[0]] ?? 0, 1);
    const low = clamp(values[used[used.length - 1]] ?? 0, Math.min(1, high / 10), high / 10);
    const heat = (/** @type {number} */ cell) => Math.log(Math.max(values[cell], low) / low) / Math.log(high / low);
    const snap = (/** @type {number} */ at) => Math.round(at * devicePixelRatio) / devicePixelRatio;
    const gap = side >= 10 ? 1 : 0;
    for (const cell of used) {
      const [x, y] = this.cornerOf(cell);
      context.fillStyle = palette.of(heat(cell));
      context.fillRect(snap(x), snap(y), snap(x + side) - snap(x) - gap, snap(y + side) - snap(y) - gap);
    }
    this.drawAxes(context, palette);
    const cursor = cells.indexOf(...this.cursor);
    if (cursor >= 0 && canvas.matches(':focus-visible')) {
      const [x, y] = this.cornerOf(cursor);
      Object.assign(context, { strokeStyle: palette.ink, lineWidth: 2 }).strokeRect(x - 1, y - 1, side + 1, side + 1);
    }

    const text = this.measure === 'Bytes' ? byteSize : number;
    const scale = `logarithmic${cells.step > 1 ? `; a cell sums ${number(cells.step)} × ${number(cells.step)} ${this.between.toLowerCase()}` : ''}`;
    fill(byId('scale'), used.length > 0 && rampLegend(text(low), text(high)), el('span', { class: 'faint' }, used.length ? scale : 'No traffic here'));
    fill(byId('pairs'), ...used.slice(0, heaviest).map((cell) => el('tr', {},
      ...cells.pairOf(cell).map((first) => el('td', {}, this.nameOf(first))),
      el('td', { class: 'number' }, number(cells.messages[cell])),
      el('td', { class: 'number' }, byteSize(cells.bytes[cell]), palette.swatch(heat(cell))))));
    this.showChoices();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Palette} palette
   */
  drawAxes(context, palette) {
    const [{ count, step, top, left }, side] = [this.cells, this.side()];
    Object.assign(context, { strokeStyle: palette.rule, fillStyle: palette.faint, font: `11px ${palette.font}`, textBaseline: 'middle' });
    context.strokeRect(axisRoom - 0.5, axisRoom - 0.5, count * side + 1, count * side + 1);
    const every = step * 2 ** Math.ceil(Math.log2(Math.max(1, 44 / side)));
    const named = this.between === 'Hosts' && step === 1;
    const label = (/** @type {number} */ i) => (named ? this.profile.hosts[i].split('.')[0].slice(-8) : String(i));
    for (let i = 0; i < count; i++) {
      const at = axisRoom + (i + 0.5) * side;
      context.textAlign = 'center';
      if ((left + i * step) % every === 0) context.fillText(label(left + i * step), at, axisRoom - 10, 44);
      context.textAlign = 'right';
      if ((top + i * step) % every === 0) context.fillText(label(top + i * step), axisRoom - 5, at, axisRoom - 6);
    }
    context.textAlign = 'left';
    context.font = `600 11px ${palette.font}`;
    context.fillText('To →', axisRoom, 16);
    context.fillText('From ↓', 0, axisRoom - 16);
  }

  showChoices() {
    const { byRank, byHost } = this.profile;
    byId('between').hidden = byHost.size < 2;
    byId('zoom').hidden = this.matrix.size <= fewestCells;
    choices(byId('measure'), ['Bytes', 'Messages'], this.measure, (measure) => {
      this.measure = measure;
      this.draw();
    });
    choices(byId('between'), ['Ranks', 'Hosts'], this.between, (between) => {
      Object.assign(this, { between, matrix: between === 'Hosts' ? byHost : byRank, cursor: [0, 0] });
      this.zoomBy(0);
    });
  }
}
