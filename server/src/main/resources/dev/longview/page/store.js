// State that outlives a component.

import { useLayoutEffect, useState } from './dom.js';

const privateStores = [];

export function createStore(initialValue) {
  let value = initialValue;
  const listeners = new Set();
  const store = {
    getValue: () => value,
    setValue(newValue) {
      value = newValue;
      listeners.forEach((listener) => listener());
    },
    /** A hook that returns the value, and renders the component again when it changes. */
    useValue() {
      const [, setRenderedValue] = useState(value);
      useLayoutEffect(() => {
        const listener = () => setRenderedValue(value);
        listeners.add(listener);
        listener();
        return () => listeners.delete(listener);
      }, []);
      return value;
    },
  };
  return store;
}

/** Creates a store for state that may contain personal data. It is only in memory, and signing out resets it. */
export function createPrivateStore(initialValue) {
  const store = createStore(initialValue);
  privateStores.push(() => store.setValue(initialValue));
  return store;
}

export function resetPrivateStores() {
  privateStores.forEach((resetStore) => resetStore());
}
