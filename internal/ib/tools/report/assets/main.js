// Ties the parts of the fabric's page together.
import { plainKey } from '../../../../page/assets/canvas.js';
import { builtInData } from '../../../../page/assets/data.js';
import { announce, byId, choices, el, fill } from '../../../../page/assets/dom.js';
import { Palette, followTheme, rampLegend } from '../../../../page/assets/theme.js';
import { addressOf, colourBy, currentChoice, goTo } from './address.js';
import { Folding } from './fold.js';
import { followManager } from './live.js';
import { FabricMap } from './map.js';
import { Fabric, heatOf, valueText } from './model.js';
import { Panel, findingKey } from './panel.js';
import { suggestNodes } from './search.js';
/** @import { View } from './panel.js' */
/** @import { Data, Layer, Place } from './types.js' */

const clearAll = { from: '', to: '' };

class FabricPage {
  renders = 0;

  /** @param {Data} data */
  constructor(data) {
    this.fabric = new Fabric(data);
    this.folding = new Folding(this.fabric);
    const choose = (/** @type {Place | undefined} */ place) => goTo(place ? { at: this.fabric.keyOf(place) } : clearAll);
    const map = (this.map = new FabricMap(this.folding, data.layers[0], choose));

    suggestNodes('search', () => this.fabric, choose);
    for (const side of ['from', 'to']) suggestNodes(side, () => this.fabric, (place) => goTo({ [side]: this.fabric.keyOf(place) }));
    const foldAll = (/** @type {boolean} */ open) => {
      this.folding.setAll(open);
      map.refold();
    };
    byId('fold').addEventListener('click', () => foldAll(false));
    byId('unfold').addEventListener('click', () => foldAll(true));
    byId('closer').addEventListener('click', () => map.zoomBy(1.5));
    byId('further').addEventListener('click', () => map.zoomBy(1 / 1.5));
    byId('whole').addEventListener('click', () => map.zoomBy(0));
    addEventListener('keydown', (event) => {
      if (event.key === 'Escape') goTo(clearAll);
      if (plainKey(event) !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      byId('search').focus();
    });
    addEventListener('hashchange', () => this.render(true));
    followTheme(() => this.render(false));
    if (data.stamp) {
      followManager(data.stamp, (fresh) => {
        this.fabric = this.folding.fabric = new Fabric(fresh);
        map.show(fresh.layers[0], { nodes: [], ends: [], reveal: [] }); // at once, as nodes and links have new numbers
        this.render(false);
      });
    }
  }

  /** @param {boolean} chosen whether the reader has just chosen something */
  async render(chosen) {
    const { fabric, map } = this;
    const { title, facts, layers, shape } = fabric.data;
    const choice = currentChoice();
    const layer = layers.find(({ name }) => name === choice.get('colour')) ?? layers[0];
    const render = ++this.renders;
    document.body.ariaBusy = 'true';
    const view = await this.viewOf(choice, new Panel(fabric, layer));
    if (render !== this.renders) return;

    byId('title').textContent = title;
    byId('facts').textContent = facts.join(' · ');
    byId('folding').hidden = shape.groups.every(({ members }) => members.length === 1);
    choices(byId('layers'), layers.map(({ name }) => name), layer.name, colourBy);
    fill(byId('legend'), legendOf(layer), el('span', { class: 'faint' }, layer.caption));
    const { content, focus } = view ?? new Panel(fabric, layer).overview();
    this.showPanel([view && el('a', { class: 'back', href: addressOf(clearAll) }, '← Overview'), ...content], chosen);
    if (chosen) {
      for (const side of ['from', 'to']) {
        const place = fabric.placeOf(choice.get(side));
        const input = /** @type {HTMLInputElement} */ (byId(side));
        const typing = input === document.activeElement && (!input.value || input.ariaExpanded === 'true');
        if (!typing) input.value = place ? fabric.placeName(place) : '';
      }
      this.folding.reveal(focus.reveal);
    }
    map.show(layer, focus);
    const [first] = focus.reveal.slice(0, 1).flatMap((node) => fabric.switchesOf(node));
    if (chosen && first !== undefined) {
      map.cursor = fabric.data.nodes.guid[first];
      map.bringIn(first);
    }
    document.body.ariaBusy = 'false';
  }

  /**
   * @param {URLSearchParams} choice
   * @param {Panel} panel
   * @returns {Promise<View | undefined>}
   */
  async viewOf(choice, panel) {
    const { fabric } = this;
    const [at, from, to] = ['at', 'from', 'to'].map((name) => fabric.placeOf(choice.get(name)));
    const finding = choice.has('finding') ? fabric.data.findings.findIndex(({ text }) => findingKey(text) === choice.get('finding')) : -1;
    if (at) return at.end === undefined ? panel.node(at.node) : panel.cable(at.end);
    if (finding >= 0) return panel.finding(finding);
    if (from && to) return panel.path(from, to);
    const only = from ?? to;
    return only && panel.node(only.node);
  }

  /**
   * Replaces the panel without losing the keyboard's place in it.
   * @param {import('../../../../page/assets/dom.js').Child[]} content
   * @param {boolean} chosen
   */
  showPanel(content, chosen) {
    const panel = byId('panel');
    const focused = panel.contains(document.activeElement) ? document.activeElement : null;
    const unfolded = [...panel.querySelectorAll('details')].filter(({ open }) => open).map(({ dataset }) => dataset.kind);
    fill(panel, ...content);
    for (const details of panel.querySelectorAll('details')) details.open = unfolded.includes(details.dataset.kind);
    const same = chosen ? undefined : [...panel.querySelectorAll('a')].find((link) => link.getAttribute('href') === focused?.getAttribute('href'));
    if (focused) (same ?? panel).focus({ preventScroll: true });
    if (!chosen) return;
    panel.scrollTop = 0;
    announce([panel.querySelector('h2')?.textContent ?? '']);
  }
}

/** @param {Layer} layer */
function legendOf(layer) {
  if (!layer.labels) return rampLegend('0', valueText(layer, layer.top), layer.mark && heatOf(layer, layer.mark));
  const palette = new Palette();
  return el('span', { class: 'legend' }, ...layer.labels.flatMap((label, value) => [palette.swatch(heatOf(layer, value)), label]));
}

await new FabricPage(/** @type {Data} */ (await builtInData())).render(true);
