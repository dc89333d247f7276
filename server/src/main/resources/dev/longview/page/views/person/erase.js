import { fetchResult } from '../../api.js';
import { Async, useAction } from '../../components/async.js';
import { Warnings } from '../../components/content.js';
import { Dialog, DialogActions, PreviewError } from '../../components/dialog.js';
import { Checkbox, Form } from '../../components/forms.js';
import { DataTable, createCountColumn, createNameColumn } from '../../components/table.js';
import { h, useState } from '../../dom.js';

const COLUMNS = [createNameColumn('Table', 'table'), createCountColumn('Rows to erase', 'rowCount')];

/** Previews the erasure of one person, and runs it on confirmation. */
export function EraseDialog({ personKey, reference, onClose, onDone }) {
  const [includesShared, setIncludesShared] = useState(false);
  const options = { reference, include_shared: includesShared };
  const action = useAction(async () => onDone(await fetchResult('erase', options, personKey)));
  const renderPreview = ({ data: preview, notices }, { isLoading }) => {
    const rows = Object.entries({ ...preview.tables, 'Rejected rows': preview.dead_letters })
      .filter(([, rowCount]) => rowCount > 0)
      .map(([table, rowCount]) => ({ table, rowCount }));
    const matchedKeys = preview.subjects.flatMap((subject) => subject.subscriber_keys);
    const hasSharedRows = includesShared || Object.keys(preview.unattributed_rows).length > 0;
    return [
      matchedKeys.length > 0 && h('p', 'This is the person with the key ', h('strong', matchedKeys.join(', ')), '.'),
      rows.length > 0 && h(DataTable, { label: 'Rows to erase', rows, columns: COLUMNS }),
      h(
        Warnings,
        { notices },
        h('p', preview.related_keys.length > 0 && `To erase those too, look up: ${preview.related_keys.join(', ')}`),
      ),
      h(
        'p.muted',
        'This is a preview: nothing has been erased. An erasure removes the rows from every table and version, and stops old files from restoring them.',
      ),
      h(
        Form,
        { onSubmit: action.run },
        hasSharedRows &&
          h(Checkbox, {
            label: 'Also erase the rows that may be another person’s',
            onChange: ({ target }) => setIncludesShared(target.checked),
          }),
        h(Checkbox, { label: 'I understand that this can’t be undone', name: 'confirmed', required: true }),
        h(DialogActions, { action, onClose, variant: 'danger', isDisabled: isLoading }, 'Erase permanently'),
      ),
    ];
  };
  const renderError = (error, onRetry) => h(PreviewError, { error, onRetry, onClose });
  return h(
    Dialog,
    { title: `Erase ${personKey}`, onClose },
    h(Async, {
      input: options,
      load: () => fetchResult('erase', { ...options, dry_run: true }, personKey),
      render: renderPreview,
      renderError,
      loadingText: 'Searching every table…',
    }),
  );
}
