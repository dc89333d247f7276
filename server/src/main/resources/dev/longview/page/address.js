// The view and its state, in the URL fragment: #view?name=value. The browser's history stores it, so it must not
// contain personal data.

import { createStore } from './store.js';

function parseAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export const addressStore = createStore(parseAddress());

/** Returns the token if the address is that of a sign-in link, and otherwise null. */
export const findLinkToken = () => new URLSearchParams(location.hash.slice(1)).get('token');

addEventListener('hashchange', () => findLinkToken() || addressStore.setValue(parseAddress()));

/** Encodes `parameters` without the empty and false ones. An array repeats its name. */
export function formatQuery(parameters) {
  const entries = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  return String(new URLSearchParams(entries.filter(([, value]) => ![undefined, null, '', false].includes(value))));
}

export function formatAddress(view, parameters = {}) {
  const query = formatQuery(parameters);
  return query ? `#${view}?${query}` : `#${view}`;
}

/** Returns the current address with `changes` to its parameters. */
export function formatChangedAddress(changes) {
  const { view, parameters } = addressStore.getValue();
  return formatAddress(view || 'coverage', { ...parameters, ...changes });
}

/** Goes to `address`. With `replace`, the current entry of the browser's history is overwritten. */
export function navigateTo(address, { replace = false } = {}) {
  if (address === location.hash) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  addressStore.setValue(parseAddress());
}

export const changeParameters = (changes, options) => navigateTo(formatChangedAddress(changes), options);
