// Ties the parts of the profile's page together.
import { builtInData } from '../../../../page/assets/data.js';
import { byId, el, fill } from '../../../../page/assets/dom.js';
import { byteSize, counted, duration, percent } from '../../../../page/assets/format.js';
import { followTheme } from '../../../../page/assets/theme.js';
import { HeatMap } from './heatmap.js';
import { RankChart, spreadOf, timesOutside } from './ranks.js';
import { SiteTable } from './sites.js';
/** @import { Profile } from './types.js' */

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} note
 */
function tile(name, value, note) {
  return el('div', { class: 'card tile' }, el('h2', {}, name), el('strong', {}, value), el('p', { class: 'faint' }, note));
}

/** @param {Profile} profile */
function showProfile(profile) {
  const { command, failure, hosts, ranks, sites, byRank, farBytes } = profile;
  const measured = ranks.filter((rank) => rank.measured);
  const wall = sumOf(measured.map((rank) => rank.wall)) || 1e-9;
  const [bytes, outside] = [sumOf(byRank.bytes), spreadOf(timesOutside(profile))];
  const lost = ranks.length - measured.length;

  byId('title').textContent = command;
  byId('facts').textContent = `${counted(ranks.length, 'rank')} on ${counted(hosts.length, 'host')}`;
  byId('trouble').textContent = [failure && `The job failed: ${failure}`, lost && `${counted(lost, 'rank')} left no measurements.`].filter(Boolean).join('\n');
  byId('trouble').hidden = !failure && !lost;
  fill(byId('tiles'),
    tile('Run time', duration(wall / (measured.length || 1)), 'for a rank, on average'),
    tile('In calls', percent(sumOf(measured.map((rank) => rank.inside)) / wall), sites.length ? `most of all in ${sites[0].call}` : ''),
    outside?.mean ? tile('Imbalance', percent(outside.most / outside.mean - 1), `rank ${outside.mostRank} computed that much longer than the mean`) : undefined,
    tile('Traffic', byteSize(bytes), `in ${counted(sumOf(byRank.messages), 'message')}; ${percent(farBytes / (bytes || 1))} between hosts`));

  const [chart, heatMap] = [new RankChart(profile), new HeatMap(profile)];
  followTheme(() => {
    chart.draw();
    heatMap.draw();
  });
  new SiteTable(profile, wall, (site) => {
    chart.show(site);
    chart.canvas.scrollIntoView({ block: 'nearest' });
  });
  chart.show();
  heatMap.draw();
  document.body.ariaBusy = 'false';
}

showProfile(/** @type {Profile} */ (await builtInData()));
