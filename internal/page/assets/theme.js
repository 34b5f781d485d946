// Light and dark, and the style sheet's colours for drawings.
import { byId, el } from './dom.js';
import { clamp } from './format.js';

const rampSteps = 64;

/** The colours in force. */
export class Palette {
  constructor() {
    const style = getComputedStyle(document.body);
    const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
    this.font = style.fontFamily;
    this.paper = read('paper');
    this.ink = read('ink');
    this.faint = read('faint');
    this.rule = read('rule');
    this.box = read('box');
    this.edge = read('edge');
    this.accent = read('accent');
    this.chosen = read('chosen');
    this.error = read('error');
    this.warning = read('warning');
    const stops = read('ramp').split(/,\s*/).map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    this.ramp = Array.from({ length: rampSteps + 1 }, (_, step) => {
      const at = (step / rampSteps) * (stops.length - 1);
      const [low, high] = [stops[Math.floor(at)], stops[Math.ceil(at)]];
      return `rgb(${low.map((channel, i) => Math.round(channel + (high[i] - channel) * (at % 1)))})`;
    });
  }

  /** @param {number} heat from 0 to 1 */
  of(heat) {
    return this.ramp[Math.round(clamp(heat, 0, 1) * rampSteps)];
  }

  /** @param {number} heat */
  swatch(heat) {
    const swatch = el('span', { class: 'swatch' });
    swatch.style.background = this.of(heat);
    return swatch;
  }
}

/**
 * Follows the system's theme until the button "theme" is pressed.
 * @param {() => void} changed
 */
export function followTheme(changed) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const root = document.documentElement;
  const set = (/** @type {boolean} */ dark) => {
    root.dataset.theme = dark ? 'dark' : 'light';
    byId('theme').textContent = dark ? 'Light theme' : 'Dark theme';
  };
  const change = (/** @type {boolean} */ dark) => {
    set(dark);
    changed();
  };
  system.addEventListener('change', () => change(system.matches));
  byId('theme').addEventListener('click', () => change(root.dataset.theme !== 'dark'));
  set(system.matches);
}

/**
 * Returns the ramp between two labels.
 * @param {string} low
 * @param {string} high
 * @param {number} [mark] where to put a tick, from 0 to 1
 */
export function rampLegend(low, high, mark) {
  const ramp = el('span', { class: 'ramp' });
  if (mark !== undefined) ramp.appendChild(el('i')).style.left = `${100 * mark}%`;
  return el('span', { class: 'legend' }, low, ramp, high);
}
