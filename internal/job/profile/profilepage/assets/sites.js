// The table of call sites.
import { button, byId, el, fill } from '../../../../page/assets/dom.js';
import { byteSize, counted, duration, number, percent } from '../../../../page/assets/format.js';
/** @import { Profile, Site } from './types.js' */

const firstRows = 12;

/** @param {Site} site */
function unevenness({ most, time, callers }) {
  return time > 0 ? (most * callers) / time : 1;
}

/** @type {{name: string, value: (site: Site) => number, text: (value: number) => string}[]} */
const siteColumns = [
  { name: 'Time', value: (site) => site.time, text: duration },
  { name: 'Calls', value: (site) => site.calls, text: number },
  { name: 'Sent', value: (site) => site.sent, text: byteSize },
  { name: 'Received', value: (site) => site.received, text: byteSize },
  { name: 'Longest call', value: (site) => site.longest, text: duration },
  { name: 'Ranks', value: (site) => site.callers, text: number },
  { name: 'Most ÷ mean', value: unevenness, text: (ratio) => `${ratio.toFixed(2)}×` },
];

export class SiteTable {
  order = siteColumns[0];
  whole = false;
  /** @type {Site | undefined} */
  chosen;

  /**
   * @param {Profile} profile
   * @param {number} wall the time of all ranks together
   * @param {(site: Site | undefined) => void} choose
   */
  constructor(profile, wall, choose) {
    this.profile = profile;
    this.wall = wall;
    this.choose = choose;
    this.filter = /** @type {HTMLInputElement} */ (byId('filter'));
    this.filter.addEventListener('input', () => this.show());
    byId('more').addEventListener('click', () => {
      this.whole = !this.whole;
      this.show();
    });
    this.headings = siteColumns.map((column) => el('th', { scope: 'col', class: 'number' }, button(column.name, () => {
      this.order = column;
      this.show();
    })));
    fill(byId('columns'), ...['Call', 'Site', 'Share of the ranks’ time'].map((name) => el('th', { scope: 'col' }, name)), ...this.headings);
    this.show();
  }

  show() {
    const { profile: { sites, allSites }, order } = this;
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const found = sites.filter((site) => words.every((word) => `${site.call} ${site.where} ${site.function}`.toLowerCase().includes(word)));
    found.sort((a, b) => order.value(b) - order.value(a));
    this.headings.forEach((heading, i) => (heading.ariaSort = siteColumns[i] === order ? 'descending' : null));
    const rows = (this.whole ? found : found.slice(0, firstRows)).map((site) => this.row(site));
    fill(byId('sites'), ...rows, !rows.length && el('tr', {}, el('td', { class: 'faint', colspan: '10' }, 'No calls')));
    byId('more').hidden = found.length <= firstRows;
    byId('more').textContent = this.whole ? 'Show fewer' : `Show all ${number(found.length)}`;
    byId('omitted').textContent = allSites > sites.length ? `sites.json has ${counted(allSites - sites.length, 'more site')}.` : '';
  }

  /** @param {Site} site */
  row(site) {
    const pick = button(site.call, () => {
      this.chosen = this.chosen === site ? undefined : site;
      for (const other of byId('sites').querySelectorAll('button')) other.ariaPressed = String(other === pick && this.chosen === site);
      this.choose(this.chosen);
    });
    pick.ariaPressed = String(this.chosen === site);
    const bar = el('i');
    bar.style.width = `${(100 * site.time) / (this.profile.sites[0].time || 1)}%`;
    return el('tr', {},
      el('td', {}, pick),
      el('td', { title: site.file }, el('bdi', {}, site.where), ' ', el('bdi', { class: 'faint' }, site.function)),
      el('td', {}, el('div', { class: 'share' }, el('span', { class: 'number' }, percent(site.time / this.wall)), el('span', {}, bar))),
      ...siteColumns.map(({ value, text }) => el('td', { class: 'number' }, text(value(site)))));
  }
}
