import { fetchData, fetchResult } from '../../api.js';
import { Async, useAction } from '../../components/async.js';
import { Dialog, DialogActions, PreviewError } from '../../components/dialog.js';
import { Form } from '../../components/forms.js';
import { DataTable, createCountColumn, createNameColumn } from '../../components/table.js';
import { h } from '../../dom.js';
import { formatDateTime, formatNumber } from '../../format.js';

const COLUMNS = [
  createNameColumn('Table', 'table'),
  createCountColumn('Deleted', 'delete'),
  createCountColumn('Reverted', 'revert'),
  createCountColumn('Restored', 'restore'),
  { heading: 'Kept', kind: 'number', render: (effect) => formatNumber(effect.kept + effect.changed_since) },
];

/** Previews the undo of `load`, and runs it on confirmation. */
export function UndoDialog({ load, onClose, onUndone }) {
  const path = `loads/${load.load}/undo`;
  const action = useAction(async () => onUndone((await fetchResult(path, { confirm: true }, '')).notices));
  const renderPreview = (effects) => [
    effects.length === 0
      ? h('p', 'This load changed no row.')
      : h(DataTable, { label: 'Effect of the undo', rows: effects, columns: COLUMNS }),
    effects
      .filter((effect) => effect.gaps)
      .map(({ table, gaps }) =>
        h('p.error', `Afterwards, ${table} has a gap until these days are loaded again: ${gaps}.`),
      ),
    h(
      'p.muted',
      'This is a preview: nothing has changed. A row is kept if another load also contained it, or has changed it since.',
    ),
    h(Form, { onSubmit: action.run }, h(DialogActions, { action, onClose, variant: 'danger' }, 'Undo the load')),
  ];
  const renderError = (error, onRetry) => h(PreviewError, { error, onRetry, onClose });
  return h(
    Dialog,
    { title: `Undo load ${load.load}`, onClose },
    h('p', [formatDateTime(load.started_at), ...load.sources.map((source) => source.split('/').at(-1))].join(' · ')),
    h(Async, {
      load: () => fetchData(path, {}, ''),
      render: renderPreview,
      renderError,
      loadingText: 'Computing the preview…',
    }),
  );
}
