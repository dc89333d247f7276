// The components that wait for the service.

import { h, useErrorBoundary, useLayoutEffect, useState } from '../dom.js';
import { Banner, Message } from './content.js';
import { Button } from './forms.js';

const ERROR_TITLES_BY_STATUS = {
  400: 'The request was refused',
  403: 'Your token lacks the required role',
  409: 'The history lacks the required data',
};

export const Spinner = ({ text = 'Loading…' }) => h('p.loading', { role: 'status', 'aria-busy': true }, text);

export function ErrorBanner({ error, onRetry, takesFocus, children }) {
  return h(
    Banner,
    {
      variant: error.status === 409 ? 'warning' : 'danger',
      title: ERROR_TITLES_BY_STATUS[error.status] ?? 'The request failed',
      takesFocus,
    },
    h(Message, { text: error.body?.reason ?? error.message }),
    children,
    onRetry && error.isRetriable && h('p', h(Button, { onClick: onRetry }, 'Try again')),
  );
}

/**
 * Calls the async function `load` whenever the JSON of `input` changes, and shows `render(value, {reload,
 * isLoading})`. The previous value stays visible until the next arrives, so that its controls keep the focus.
 */
export function Async({ load, input = null, render, renderError, loadingText }) {
  const [reloadCount, setReloadCount] = useState(0);
  const [outcome, setOutcome] = useState(null);
  const requestKey = JSON.stringify([input, reloadCount]);
  const [renderingError, clearRenderingError] = useErrorBoundary((error) => console.error(error));
  useLayoutEffect(() => {
    let isCurrent = true;
    const setIfCurrent = (result) => isCurrent && setOutcome({ requestKey, ...result });
    if (renderingError) clearRenderingError();
    load().then(
      (value) => setIfCurrent({ value }),
      (error) => setIfCurrent({ error }),
    );
    return () => (isCurrent = false);
  }, [requestKey]);
  const isLoading = outcome?.requestKey !== requestKey;
  const reload = () => setReloadCount((count) => count + 1);
  const renderContent = () => {
    if (renderingError) return h(ErrorBanner, { error: renderingError });
    if (!outcome || (isLoading && outcome.error)) return h(Spinner, { text: loadingText });
    if (outcome.error)
      return renderError?.(outcome.error, reload) || h(ErrorBanner, { error: outcome.error, onRetry: reload });
    return h(Content, { render: () => render(outcome.value, { reload, isLoading }) });
  };
  return h('div.panel', { tabIndex: -1, 'aria-busy': isLoading }, renderContent());
}

/** Calls `render` below the error boundary. */
const Content = ({ render }) => render();

/** A hook for an operation that the user starts. Returns {run, isRunning, value, error}. */
export function useAction(operation) {
  const [state, setState] = useState({ isRunning: false });
  const run = async (...parameters) => {
    if (state.isRunning) return;
    setState({ isRunning: true });
    try {
      setState({ isRunning: false, value: await operation(...parameters) });
    } catch (error) {
      setState({ isRunning: false, error });
    }
  };
  return { ...state, run };
}
