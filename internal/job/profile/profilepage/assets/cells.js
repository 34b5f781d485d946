// A square part of a traffic matrix, summed into cells that are large enough to see.
/** @import { Matrix } from './types.js' */

const mostCells = 160;

export class Cells {
  /**
   * @param {Matrix} matrix
   * @param {number} span how many senders and receivers to show
   * @param {number} sender in the middle
   * @param {number} receiver in the middle
   */
  constructor(matrix, span, sender, receiver) {
    const { size, block, from, to } = matrix;
    /** How many senders or receivers a cell has. It is a power of two, so that it never splits a block. */
    const step = Math.max(block, 2 ** Math.ceil(Math.log2(span / mostCells)));
    const count = Math.ceil(span / step);
    this.step = step;
    this.count = count;
    const start = (/** @type {number} */ middle) => step * Math.max(0, Math.min(Math.round(middle / step - count / 2), Math.ceil(size / step) - count));
    this.top = start(sender);
    this.left = start(receiver);
    this.bytes = new Float64Array(count * count);
    this.messages = new Float64Array(count * count);
    for (let i = 0; i < from.length; i++) {
      const cell = this.indexOf(from[i], to[i]);
      if (cell < 0) continue;
      this.bytes[cell] += matrix.bytes[i];
      this.messages[cell] += matrix.messages[i];
    }
  }

  /**
   * Returns -1 for a pair that is out of sight.
   * @param {number} sender
   * @param {number} receiver
   * @returns {number}
   */
  indexOf(sender, receiver) {
    const row = Math.floor((sender - this.top) / this.step);
    const column = Math.floor((receiver - this.left) / this.step);
    return row < 0 || column < 0 || row >= this.count || column >= this.count ? -1 : row * this.count + column;
  }

  /**
   * Returns the first sender and the first receiver of a cell.
   * @param {number} cell
   * @returns {[number, number]}
   */
  pairOf(cell) {
    return [this.top + Math.floor(cell / this.count) * this.step, this.left + (cell % this.count) * this.step];
  }
}
