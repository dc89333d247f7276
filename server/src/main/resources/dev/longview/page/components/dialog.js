import { h, useId, useLayoutEffect, useRef } from '../dom.js';
import { ErrorBanner } from './async.js';
import { Button, SubmitButton } from './forms.js';

/** A modal dialog, which is open while it is rendered. Closing it returns the focus to where it was. */
export function Dialog({ title, onClose, children }) {
  const ref = useRef();
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  return h(
    'dialog',
    { ref, 'aria-labelledby': titleId, onCancel: onClose },
    h('div.panel', h('h2.headline', { id: titleId }, title), children),
  );
}

/** The last row of a dialog's form: the error of `action`, which is the result of useAction, and the buttons. */
export const DialogActions = ({ action, onClose, variant = 'primary', isDisabled, children }) => [
  action.error && h(ErrorBanner, { error: action.error }),
  h(
    'div.dialog-actions',
    h(Button, { onClick: onClose }, 'Cancel'),
    h(SubmitButton, { variant, isDisabled, isBusy: action.isRunning }, children),
  ),
];

/** The content of a dialog whose preview has failed. */
export const PreviewError = ({ error, onRetry, onClose }) => [
  h(ErrorBanner, { error, onRetry }),
  h('div.dialog-actions', h(Button, { onClick: onClose }, 'Close')),
];
