// Reading what page.Pack and page.Compress wrote.
import { byId } from './dom.js';

/** @param {string} text */
export function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {BlobPart} compressed */
export function inflate(compressed) {
  return new Response(new Blob([compressed]).stream().pipeThrough(new DecompressionStream('gzip')));
}

/** @returns {Promise<unknown>} */
export function builtInData() {
  return inflate(fromBase64(byId('data').textContent ?? '')).json();
}
