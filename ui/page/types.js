// The page's scripts are joined into one, and share a scope. These types mirror package profile and view.go.

/**
 * @typedef {{live: boolean, profile: Profile | null, verdict: Verdict, paces: Pace[] | null}} View
 * @typedef {View & {profile: Profile}} JobView
 *
 * @typedef {object} Profile
 * @property {string} name
 * @property {"planned" | "running" | "done" | "failed" | "cancelled"} state
 * @property {string} [error]
 * @property {number} seconds
 * @property {number} threads
 * @property {number} memoryLimit
 * @property {number} inputRows
 * @property {number} inputBytes
 * @property {number} spilledBytes
 * @property {{nodes: Operator[]}} written
 * @property {{nodes: Operator[]}} optimized
 * @property {Change[]} changes
 * @property {Stage[]} stages
 * @property {Exchange[]} exchanges
 * @property {Output[]} outputs
 * @property {Lane[]} lanes
 * @property {{time: number, bytes: number}[]} memory
 * @property {Record<string, number>} [counters]
 * @property {{text: string, count?: number}[]} [warnings]
 * @property {string[]} [notes]
 *
 * @typedef {{id: number, kind: string, name: string, site?: string, parallelism: number, iteration?: number,
 *   details?: string[], partitioning?: string, order?: string, inputs?: Edge[], rowsIn?: number, rowsOut?: number}} Operator
 * @typedef {{from: number, ship: string, mode: string, key?: string, sort?: string, rows?: number, bytes?: number}} Edge
 * @typedef {{pass: string, action: string, node: number, reason: string}} Change
 * @typedef {{name: string, nodes: number[] | null, start: number, seconds: number, running?: boolean, runs: number,
 *   tasks: number, doneBytes: number, totalBytes: number}} Stage
 * @typedef {{node: number, key: string, sampled: number, buckets: number, rows: number, cut: string, parts: Part[],
 *   hotKeys?: {key: string[], rows: number}[]}} Exchange
 * @typedef {{node: number, path: string, cut?: string, parts: Part[] | null}} Output
 * @typedef {{rows: number, bytes: number, from?: string[], merged?: number, predicted?: number}} Part
 * @typedef {{worker?: string, thread: number, spans: {stage: number, start: number, end: number, tasks: number}[] | null}} Lane
 *
 * @typedef {{fraction: number, bytesPerSecond: number, secondsLeft: number}} Pace
 * @typedef {object} Verdict
 * @property {number} bytesPerSecond
 * @property {number} rowsPerSecond
 * @property {number} slowest
 * @property {number} peakMemory
 * @property {{node: number, unit: string, sizes: number[], skew: number, uneven: boolean} | null} balance
 * @property {{node: number, key: string, rows: number, share: number} | null} hot
 * @property {string[]} findings
 */
