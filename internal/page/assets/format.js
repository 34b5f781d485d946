// Numbers as people read them.

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const wholeNumber = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

/** @param {number} value */
export function number(value) {
  return (Math.abs(value) < 100 ? threeDigits : wholeNumber).format(value);
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/**
 * @param {number} value in the first unit
 * @param {string[]} units
 */
function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${number(value)} ${units[unit]}`;
}

/** @param {number} count */
export function byteSize(count) {
  return scaled(count, ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB']);
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0) return '0';
  if (seconds >= 7200) return `${number(seconds / 3600)} h`;
  return scaled(seconds * 1e9, ['ns', 'µs', 'ms', 's']);
}

/** @param {number} share of 1 */
export function percent(share) {
  return `${(100 * share).toFixed(share < 0.0995 && share > 0 ? 1 : 0)}%`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
