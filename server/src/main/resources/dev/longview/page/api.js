// The client of the HTTP API.

import { formatQuery } from './address.js';
import { sessionStore, signOut } from './session.js';

export class ApiError extends Error {
  /** `status` is 0 if no response arrived. `body` is the JSON of the error response. */
  constructor(status, body) {
    super(body.error ?? `The service returned HTTP status ${status}.`);
    this.status = status;
    this.body = body;
  }

  /** Whether the same request may succeed later. */
  get isRetriable() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const fetchCaller = async () => (await sendRequest('me')).json();

/** Returns {data, notices, truncated}. The method is POST if `body` is given, and otherwise GET. */
export async function fetchResult(path, parameters = {}, body = undefined) {
  const response = await sendRequest(path, { ...parameters, envelope: true }, body);
  return JSON.parse(await response.text(), reviveUnsafeInteger);
}

export const fetchData = async (...request) => (await fetchResult(...request)).data;

/** Saves a response as `fileName`, and returns its messages and the number of CSV values that were escaped. */
export async function downloadResult(fileName, path, parameters, body = undefined) {
  const response = await sendRequest(path, parameters, body);
  saveFile(fileName, await response.blob());
  return {
    messages: JSON.parse(response.headers.get('Longview-Messages')),
    escapedCount: Number(response.headers.get('Longview-Escaped')),
  };
}

export function saveFile(fileName, blob) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(blob);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function sendRequest(path, parameters = {}, body = undefined) {
  const { token } = sessionStore.getValue();
  const response = await fetch(`api/${path}?${formatQuery(parameters)}`, {
    method: body === undefined ? 'GET' : 'POST',
    headers: {
      // fetch throws on an invalid header character, which would be reported as a network error.
      Authorization: `Bearer ${token?.replace(/[^ -~]/g, '?')}`,
      ...(body instanceof FormData ? {} : { 'Content-Type': 'application/octet-stream' }),
    },
    body,
  }).catch(() => {
    throw new ApiError(0, { error: 'The service is unreachable. Check that `longview run` is still running.' });
  });
  if (response.ok) return response;
  if (response.status === 401 && token && token === sessionStore.getValue().token) signOut({ isRejected: true });
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

/** A JSON.parse reviver that returns a 64-bit integer as a string if a number would round it. */
function reviveUnsafeInteger(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && context?.source ? context.source : value;
}
