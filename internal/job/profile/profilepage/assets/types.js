// The data that package profilepage writes. Times are in seconds.

/**
 * @typedef {object} Profile
 * @property {string} command
 * @property {string} failure
 * @property {string[]} hosts
 * @property {{host: number, measured: boolean, wall: number, inside: number}[]} ranks
 * @property {Site[]} sites
 * @property {number} allSites more than there are in sites, if the cheapest were left out
 * @property {Matrix} byRank
 * @property {Matrix} byHost
 * @property {number} farBytes between hosts
 */

/**
 * @typedef {object} Site
 * @property {string} call
 * @property {string} where
 * @property {string} function
 * @property {string} file
 * @property {number} callers how many ranks made the call
 * @property {number} calls
 * @property {number} sent
 * @property {number} received
 * @property {number} time
 * @property {number} longest call
 * @property {number} most time of any rank
 * @property {number} mostRank
 * @property {number[]} [ranks] the callers, if the page has room for them
 * @property {number[]} [times] of each
 */

/**
 * Each entry sums the traffic of a block of senders to a block of receivers, and names the first of each.
 * @typedef {{size: number, block: number, from: number[], to: number[], bytes: number[], messages: number[]}} Matrix
 */

export {};
