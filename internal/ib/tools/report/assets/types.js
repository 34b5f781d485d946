// The data that package report writes. Link n has the ends 2n and 2n + 1, and the first nodes are the switches.

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string[]} facts
 * @property {string} [stamp] names this version of the data, if a manager serves it
 * @property {number} switches
 * @property {{name: string[], guid: string[], kind: string[], lid: number[]}} nodes
 * @property {{node: number[], port: number[], lid: number[]}} ends
 * @property {string[]} rates by link
 * @property {Shape} shape
 * @property {Layer[]} layers
 * @property {Finding[]} findings
 * @property {number} tableWidth how many LIDs each piece of the tables covers
 * @property {string[]} tables compressed pieces, each with a row for every switch
 */

/**
 * @typedef {object} Shape
 * @property {'tree' | 'grid' | 'ring'} kind
 * @property {{members: number[], level: number, pod: number}[]} groups
 * @property {number[]} [sizes]
 * @property {number[]} [cells]
 */

/**
 * A value for each end, by which links are coloured.
 * @typedef {object} Layer
 * @property {string} name
 * @property {string} caption
 * @property {string} ranking the heading of the list of its highest values
 * @property {string} unit
 * @property {number[]} values
 * @property {number} top the value with the hottest colour
 * @property {number} [mark] a value that the legend marks
 * @property {boolean} [log]
 * @property {boolean} [inner] only links between switches are ranked
 * @property {string[]} [labels] what the values 0, 1 and so on stand for
 */

/**
 * @typedef {object} Finding
 * @property {'error' | 'warning' | 'note'} severity
 * @property {string} title
 * @property {string} text
 * @property {string[]} [details]
 * @property {string} [advice]
 * @property {number[]} ends
 * @property {number[]} nodes
 * @property {boolean} [route] its ends follow each other
 */

/**
 * A node, or one linked port of it.
 * @typedef {{node: number, end?: number}} Place
 */

/**
 * What stands out in the drawing.
 * @typedef {object} Focus
 * @property {number[]} nodes
 * @property {number[]} ends
 * @property {boolean} [route] the ends are drawn as arrows
 * @property {number[]} reveal the nodes whose groups unfold
 */

/**
 * A switch or a folded group. Its own y axis points away from its cables, and the cells of its hosts lie along that.
 * @typedef {object} Box
 * @property {number[]} switches
 * @property {number} group
 * @property {number[]} hosts the ends of hosts that are cabled to it
 * @property {number} x of its centre
 * @property {number} y
 * @property {number} width
 * @property {number} height
 * @property {number} angle
 * @property {{top: number, columns: number, size: number}} patch the cells, centred across the box
 */

/**
 * All cables between two boxes.
 * @typedef {{a: Box, b: Box, links: number[]}} Bundle
 */

/**
 * A quadratic curve: its start, control point and end.
 * @typedef {[number, number, number, number, number, number]} Curve
 */

/**
 * What a layout returns, having placed the boxes.
 * @typedef {object} Scene
 * @property {(a: Box, b: Box) => Curve} curve leads from a to b
 * @property {(a: Box, b: Box) => Curve[] | undefined} [stubs] stand for a curve that would cross the drawing
 * @property {{text: string, x: number, y: number}[]} captions
 * @property {number} crowding about how many cables cross each other
 */

export {};
