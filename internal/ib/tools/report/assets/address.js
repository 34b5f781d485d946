// What is chosen lives in the page's address, so it can be sent to others, and Back undoes a choice.

/** @typedef {Partial<Record<'colour' | 'at' | 'finding' | 'from' | 'to', string>>} Choice */

export function currentChoice() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Returns the address with some parts changed. An empty part is left out.
 * @param {Choice} changes
 */
function addressWith(changes) {
  const choice = currentChoice();
  for (const [name, value] of Object.entries(changes)) {
    if (value) choice.set(name, value);
    else choice.delete(name);
  }
  return `#${choice}`;
}

/**
 * Returns the address that shows something else. The ends of a path stay, behind a node or a finding.
 * @param {Choice} choice
 */
export function addressOf(choice) {
  return addressWith({ at: '', finding: '', ...choice });
}

/** @param {Choice} choice */
export function goTo(choice) {
  location.hash = addressOf(choice);
}

/** @param {string} colour */
export function colourBy(colour) {
  location.hash = addressWith({ colour });
}
