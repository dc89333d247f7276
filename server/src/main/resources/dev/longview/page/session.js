// The token, which all tabs share through localStorage, and the caller that it identifies.

import { createPrivateStore, createStore, resetPrivateStores } from './store.js';

const STORAGE_KEY = 'longview-session';
const MAX_SESSION_MILLIS = 12 * 3_600_000;

/** {token} while signed in, and otherwise {isRejected}. */
export const sessionStore = createStore(readSession());

/** The response of GET /api/me. */
export const callerStore = createPrivateStore(null);

export const getCaller = () => callerStore.getValue();

export const hasRole = (role) => getCaller().roles.includes(role);

export const getToday = () => getCaller().now.slice(0, 10);

export function signIn(token) {
  localStorage.setItem(STORAGE_KEY, JSON.stringify({ token, expiresAt: Date.now() + MAX_SESSION_MILLIS }));
  if (token !== sessionStore.getValue().token) replaceSession({ token });
}

/** Signs every tab out. `isRejected` is whether the service refused the token. */
export function signOut({ isRejected = false } = {}) {
  localStorage.removeItem(STORAGE_KEY);
  replaceSession({ isRejected });
}

function replaceSession(session) {
  sessionStorage.clear();
  resetPrivateStores();
  sessionStore.setValue(session);
}

/** A named token never expires, so the browser stores it for a limited time. */
function readSession() {
  const stored = JSON.parse(localStorage.getItem(STORAGE_KEY));
  if (stored?.expiresAt > Date.now()) return { token: stored.token };
  localStorage.removeItem(STORAGE_KEY);
  sessionStorage.clear();
  return {};
}

addEventListener('storage', () => {
  const session = readSession();
  if (session.token !== sessionStore.getValue().token) replaceSession(session);
});
