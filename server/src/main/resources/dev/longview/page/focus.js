// Keeps the keyboard focus near an element that is removed while it has the focus.

import { useLayoutEffect, useRef } from './dom.js';

let focusPath = [];

export function startFocusRecovery() {
  addEventListener('focusin', (event) => (focusPath = event.composedPath()));
  new MutationObserver(() => {
    if (document.activeElement !== document.body || focusPath[0]?.isConnected !== false) return;
    const container = focusPath.find((node) => node.isConnected && node.matches?.('[tabindex="-1"], dialog'));
    (container ?? document.querySelector('h1'))?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

/** Returns a ref whose element receives the focus when it is mounted, if `isEnabled`. */
export function useInitialFocus(isEnabled = true) {
  const ref = useRef();
  useLayoutEffect(() => {
    if (isEnabled) ref.current.focus();
  }, []);
  return ref;
}
