// Canvases that are sharp on any screen.

/**
 * Empties a canvas, and returns a context that counts in the pixels of its layout.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Returns a function that has draw called once before the next frame, however often it is called.
 * @param {() => void} draw
 */
export function oncePerFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}

/**
 * Returns the key that was pressed, unless it is a short cut of the browser's.
 * @param {KeyboardEvent} event
 */
export function plainKey(event) {
  return event.ctrlKey || event.metaKey || event.altKey ? '' : event.key;
}

/** @type {Record<string, [number, number] | undefined>} */
export const arrowKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
