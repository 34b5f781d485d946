// Keeping up with the manager that served the page.
import { inflate } from '../../../../page/assets/data.js';
import { byId } from '../../../../page/assets/dom.js';
/** @import { Data } from './types.js' */

const pollInterval = 5000;
const patience = 60000;

/**
 * @param {string} stamp of the data that the page has
 * @param {(data: Data) => void} changed
 */
export function followManager(stamp, changed) {
  const status = byId('live');
  let confirmed = new Date();
  let asking = false;
  const tell = (/** @type {string} */ trouble) => {
    const text = trouble ? `Not live since ${confirmed.toLocaleTimeString()}: ${trouble}` : 'Live';
    if (status.textContent !== text) status.textContent = text;
    status.className = trouble ? 'broken' : 'sound';
    status.hidden = false;
  };
  const ask = async () => {
    const response = await fetch(`page-data?have=${stamp}`, { cache: 'no-store', signal: AbortSignal.timeout(patience) });
    if (!response.ok) return String((await response.json()).error);
    if (response.status !== 204) {
      const data = /** @type {Data} */ (await inflate(await response.blob()).json());
      stamp = data.stamp ?? '';
      changed(data);
    }
    confirmed = new Date();
    return '';
  };
  const poll = async () => {
    if (asking || document.hidden) return;
    asking = true;
    tell(await ask().catch(() => 'the manager does not answer'));
    asking = false;
  };
  tell('');
  setInterval(poll, pollInterval);
  document.addEventListener('visibilitychange', poll);
}
