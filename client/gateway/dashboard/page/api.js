// api: the gateway's replies, and the token that they need. Times and values are decimal strings.

/**
 * @typedef {"owner" | "writer" | "reader"} Access
 * @typedef {{name: string, access: Access, broken: boolean}} Listed
 * @typedef {{streams: Listed[], matched: number, total: number}} Listing
 *
 * @typedef {object} Stream
 * @property {string} name
 * @property {Access} access
 * @property {string} zone
 * @property {{name: string, readable: boolean}[]} columns
 * @property {{reader: ?string, kind: string, description: string}[]} grants no reader: the caller
 *
 * @typedef {{ns: string, text: string}} Moment with RFC 3339 in the stream's zone
 *
 * @typedef {object} Row a point, or a bucket that has points
 * @property {Moment} from
 * @property {string} [to] of a bucket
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
 * @typedef {"count" | "mean" | "min" | "max" | "sum"} Total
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
 * @property {{[total in Total]?: ?string} & {from: Moment, to: Moment, leftOut: number}} totals
 *     Those that were not granted are absent.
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
  }
}

/**
 * Fails with a Failure; or with the signal's reason, even if the reply had arrived.
 * @param {string} path
 * @param {Record<string, string>} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function get(path, parameters, signal) {
  // A header's characters are bytes.
  const token = new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? "");
  const headers = { Authorization: `Bearer ${String.fromCharCode(...token)}` };
  let response, body;
  try {
    const url = `dashboard/${path}?${new URLSearchParams(parameters)}`;
    response = await fetch(url, { headers, signal, cache: "no-store", credentials: "omit" });
    body = await response.json();
  } catch (error) {
    signal.throwIfAborted();
    throw new Failure(0, String(error));
  }
  signal.throwIfAborted();
  if (response.status === 401) {
    sessionStorage.removeItem(TOKEN);
  }
  if (!response.ok) {
    throw new Failure(response.status, body.error);
  }
  return body;
}
