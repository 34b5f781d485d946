// A bar for each rank or, where those would be too thin, for a run of ranks.
import { arrowKeys, freshContext, plainKey } from '../../../../page/assets/canvas.js';
import { announce, byId, hideTip, showTip } from '../../../../page/assets/dom.js';
import { clamp, duration, number } from '../../../../page/assets/format.js';
import { Palette } from '../../../../page/assets/theme.js';
/** @import { Profile, Site } from './types.js' */

/** @typedef {{least: number, mean: number, most: number, mostRank: number}} Spread */

const chartMargin = { left: 62, right: 8, top: 10, bottom: 24 };

/**
 * Sums up the times of some ranks. It returns nothing if none of them has a time.
 * @param {(number | undefined)[]} times by rank
 * @returns {Spread | undefined}
 */
export function spreadOf(times, first = 0, end = times.length) {
  let [count, sum, least, most, mostRank] = [0, 0, Infinity, -1, 0];
  for (let rank = first; rank < end; rank++) {
    const time = times[rank];
    if (time === undefined) continue;
    [count, sum, least] = [count + 1, sum + time, Math.min(least, time)];
    if (time > most) [most, mostRank] = [time, rank];
  }
  return count ? { least, mean: sum / count, most, mostRank } : undefined;
}

/** @param {Profile} profile */
export function timesOutside({ ranks }) {
  return ranks.map(({ measured, wall, inside }) => (measured ? Math.max(wall - inside, 0) : undefined));
}

export class RankChart {
  canvas = /** @type {HTMLCanvasElement} */ (byId('ranks'));
  /** @type {(number | undefined)[]} */
  times = [];
  /** The ranks in one bar, and the bar that the keyboard is at. */
  run = 1;
  cursor = 0;

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    const { canvas } = this;
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.addEventListener('pointermove', (event) => {
      const bar = clamp(Math.floor((event.offsetX - chartMargin.left) / this.pitch()), 0, this.bars() - 1);
      showTip(this.describe(bar), event.clientX, event.clientY);
    });
    canvas.addEventListener('pointerleave', hideTip);
    canvas.addEventListener('focus', () => this.moveCursor(0));
    canvas.addEventListener('blur', () => this.moveCursor(0));
    canvas.addEventListener('keydown', (event) => {
      const step = arrowKeys[plainKey(event)]?.[0];
      if (!step) return;
      event.preventDefault();
      this.moveCursor(step * (event.shiftKey ? 10 : 1));
    });
  }

  /** @param {Site} [site] whose time to show, in place of that outside all calls */
  show(site) {
    this.times = site ? new Array(this.profile.ranks.length) : timesOutside(this.profile);
    site?.ranks?.forEach((rank, i) => (this.times[rank] = site.times?.[i]));
    const all = site ? { mean: site.time / site.callers, most: site.most, mostRank: site.mostRank } : spreadOf(this.times);
    byId('ranks-title').textContent = site ? `Time in ${site.call}${site.where && ` at ${site.where}`}, by rank` : 'Time outside calls, by rank';
    byId('ranks-note').textContent = [
      all && `Rank ${all.mostRank} has the most, ${duration(all.most)}, and the mean is ${duration(all.mean)}.`,
      !site && 'Choose a call to see who waits in it.',
      site && !site.ranks && 'sites.json has the time of each rank.',
    ].filter(Boolean).join(' ');
    this.draw();
  }

  bars() {
    return Math.ceil(this.times.length / this.run);
  }

  pitch() {
    return (this.canvas.clientWidth - chartMargin.left - chartMargin.right) / this.bars();
  }

  /** @param {number} bar */
  describe(bar) {
    const { hosts, ranks } = this.profile;
    const [first, end] = [bar * this.run, Math.min((bar + 1) * this.run, ranks.length)];
    const spread = spreadOf(this.times, first, end);
    const named = (/** @type {number} */ rank) => `${rank} on ${hosts[ranks[rank].host]}`;
    if (end - first === 1) return [`Rank ${named(first)}`, spread ? duration(spread.most) : 'Nothing measured'];
    if (!spread) return [`Ranks ${first}–${end - 1}`, 'Nothing measured'];
    return [`Ranks ${first}–${end - 1}`, `Most ${duration(spread.most)}, at rank ${named(spread.mostRank)}`, `Mean ${duration(spread.mean)}, least ${duration(spread.least)}`];
  }

  /** @param {number} step */
  moveCursor(step) {
    this.cursor = clamp(this.cursor + step, 0, this.bars() - 1);
    this.draw();
    if (!this.canvas.matches(':focus-visible')) return hideTip();
    const [lines, { left, top }] = [this.describe(this.cursor), this.canvas.getBoundingClientRect()];
    showTip(lines, left + chartMargin.left + (this.cursor + 1) * this.pitch(), top);
    announce(lines);
  }

  draw() {
    const { canvas, times } = this;
    const [context, palette, all] = [freshContext(canvas), new Palette(), spreadOf(times)];
    const { left, right, top, bottom } = chartMargin;
    const [width, floor] = [canvas.clientWidth - left - right, canvas.clientHeight - bottom];
    this.run = 2 ** Math.ceil(Math.log2(Math.max(1, (4 * times.length) / Math.max(width, 4))));
    byId('ranks-key').textContent = this.run > 1 ? `A bar is ${number(this.run)} ranks: solid up to their mean, and pale up to their most.` : '';
    if (!all) return;
    const [pitch, yOf] = [this.pitch(), (/** @type {number} */ time) => floor - ((floor - top) * time) / (all.most || 1)];
    Object.assign(context, { font: `11px ${palette.font}`, textBaseline: 'middle', textAlign: 'right' });
    for (const time of [0, all.most / 2, all.most]) {
      context.fillStyle = palette.rule;
      context.fillRect(left, Math.round(yOf(time)), width, 1);
      context.fillStyle = palette.faint;
      context.fillText(duration(time), left - 8, yOf(time));
    }
    context.textAlign = 'center';
    const [thickness, labelEvery] = [Math.min(pitch * 0.78, 56), 2 ** Math.ceil(Math.log2(Math.max(1, 60 / pitch)))];
    for (let bar = 0; bar < this.bars(); bar++) {
      const [x, spread] = [left + (bar + 0.5) * pitch, spreadOf(times, bar * this.run, (bar + 1) * this.run)];
      context.fillStyle = palette.faint;
      if (bar % labelEvery === 0) context.fillText(String(bar * this.run), x, floor + 13);
      context.fillStyle = palette.of(spread?.mostRank === all.mostRank ? 1 : 0.5);
      for (const [time, opacity] of spread ? [[spread.most, 0.45], [spread.mean, 1]] : []) {
        context.globalAlpha = opacity;
        context.fillRect(x - thickness / 2, yOf(time), thickness, floor - yOf(time));
      }
    }
    context.strokeStyle = palette.ink;
    if (canvas.matches(':focus-visible')) context.strokeRect(left + this.cursor * pitch, top - 4, pitch, floor - top + 4);
    context.setLineDash([4, 4]);
    context.beginPath();
    context.moveTo(left, yOf(all.mean));
    context.lineTo(left + width, yOf(all.mean));
    context.stroke();
  }
}
