// api: the gateway's replies, and the token that they need. Times and values are decimal strings.

/**
 * @typedef {"owner" | "writer" | "reader"} Access
 * @typedef {{name: string, access: Access, broken: boolean}} Listed
 * @typedef {{streams: Listed[], matched: number, total: number, id: ?string}} Listing
 *     with one's own id, unless the token is restricted
 *
 * @typedef {object} Stream
 * @property {string} name
 * @property {Access} access
 * @property {string} zone
 * @property {{name: string, unit: string, readable: boolean}[]} columns
 * @property {{reader: ?string, kind: string, description: string}[]} [grants]
 *     absent for a restricted token. No reader is the caller
 *
 * @typedef {{ns: string, text: string, repeats?: boolean}} Moment with RFC 3339 in the stream's
 *     zone, whose clocks may show that time twice
 *
 * @typedef {object} Row a point, or a bucket that has points
 * @property {Moment} from
 * @property {Moment} [to] of a bucket, which can reach beyond its part
 * @property {?string} value null in a bucket that is not yet published
 * @property {?string} [min]
 * @property {?string} [max]
 * @property {?string} [count]
 *
 * @typedef {object} Part a stretch that the caller may read
 * @property {Moment} from
 * @property {Moment} to
 * @property {?string} floor the finest buckets that can be read; null for single points
 * @property {?("grant" | "decay")} cause of the floor
 * @property {?string} every the length of the rows; null if they are points
 * @property {Row[]} rows
 * @property {string} [problem] why there are no rows
 *
 * @typedef {object} ChartData the reply is null for a stream without data
 * @property {Moment} from the view, which is wider than the one asked for if that was too short
 * @property {Moment} to
 * @property {Moment} first the extent of the data
 * @property {Moment} end
 * @property {string} line the statistic in a bucket's value
 * @property {boolean} atLimit
 * @property {string} tickStep
 * @property {Moment[]} ticks
 * @property {Part[]} parts
 * @property {{from: Moment, to: Moment, hasGaps: boolean, leftOut: number}} totals and by its name
 *     each statistic that was granted
 *
 * @typedef {{name: string, id: string}} Person
 *
 * @typedef {object} People
 * @property {string} id
 * @property {Person[]} contacts
 * @property {(Person & {administrator: ?string, members: Person[]})[]} groups null is the caller
 *
 * @typedef {object} Grants
 * @property {{reader: string, description: string, count: number, streams: string[]}[]} grants
 *     with the first few of the streams on which a reader has one like this
 * @property {{reader: string, description: string, pattern: string}[]} rules
 */

const TOKEN = "timecrypt-token";

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

export class Failure extends Error {
  /**
   * @param {number} status of HTTP; 0 if the gateway did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
    this.isOutage = status === 0 || status === 503;
  }
}

/**
 * Fails with a Failure; or with the signal's reason, even if the reply had arrived.
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<any>}
 */
async function call(path, request) {
  // A header's characters are bytes.
  const token = new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? "");
  const headers = { Authorization: `Bearer ${String.fromCharCode(...token)}` };
  let response, body;
  try {
    response = await fetch(
      `dashboard/${path}`, { ...request, headers, cache: "no-store", credentials: "omit" });
    body = await response.json();
  } catch {
    request.signal?.throwIfAborted();
    throw new Failure(0, "the gateway does not answer");
  }
  request.signal?.throwIfAborted();
  if (response.status === 401) {
    sessionStorage.removeItem(TOKEN);
  }
  if (!response.ok) {
    throw new Failure(response.status, body.error);
  }
  return body;
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 * @param {AbortSignal} signal
 */
export function get(path, parameters, signal) {
  return call(`${path}?${new URLSearchParams(parameters)}`, { signal });
}

/**
 * @param {string} path
 * @param {string[][]} fields
 * @returns {Promise<{disclosure: string, warnings: string}>} each as lines
 */
export function post(path, fields) {
  return call(path, { method: "POST", body: new URLSearchParams(fields) });
}

/**
 * What keeps the gateway from using its server; null if nothing is known to.
 * @param {AbortSignal} signal
 */
export function obstacle(signal) {
  return fetch("readyz", { signal, cache: "no-store", credentials: "omit" })
    .then((response) => (response.ok ? null : response.text())).catch(() => null);
}
