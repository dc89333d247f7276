// The requests of a data subject: the export of everything held, the erasure, and the record of earlier erasures.

import { downloadResult, fetchResult, saveFile } from '../../api.js';
import { Async, ErrorBanner, useAction } from '../../components/async.js';
import { Banner, Card, Facts, Message, Warnings } from '../../components/content.js';
import { Button, Checkbox, Field, Form } from '../../components/forms.js';
import { DataTable } from '../../components/table.js';
import { h, useState } from '../../dom.js';
import { formatCount, formatDate, formatDateTime } from '../../format.js';
import { hasRole } from '../../session.js';
import { EraseDialog } from './erase.js';

const ERASURE_COLUMNS = [
  { heading: 'Earlier erasure', render: (erasure) => h('strong', `Receipt ${erasure.receipt}`) },
  { heading: 'Erased', render: (erasure) => formatDateTime(erasure.erased_at) },
  { heading: 'By', render: (erasure) => erasure.user },
  { heading: 'Reference', kind: 'text', render: (erasure) => erasure.reference },
  {
    heading: 'Off the disks',
    render: (erasure) =>
      formatDate(erasure.off_disks_at) || (erasure.off_disks_by && `by ${formatDate(erasure.off_disks_by)}`),
  },
];

export function PrivacyRequests({ personKey, onErased }) {
  const [options, setOptions] = useState({});
  const [isErasing, setErasing] = useState(false);
  const [erasure, setErasure] = useState(null);
  const exportAction = useAction((format, fileName) =>
    downloadResult(fileName, 'export-subject', { ...options, format }, personKey),
  );
  const renderExportButton = (label, ...request) =>
    h(Button, { onClick: () => exportAction.run(...request), isBusy: exportAction.isRunning }, label);
  const onDone = (result) => {
    setErasing(false);
    setErasure(result);
    onErased();
  };
  const renderErasures = ({ data: rows, notices }) =>
    rows.length > 0 && [
      h(DataTable, { label: 'Earlier erasures', rows, columns: ERASURE_COLUMNS }),
      h(Warnings, { notices }),
    ];
  return [
    erasure && h(Receipt, { key: erasure.data.receipt, ...erasure }),
    h(
      Card,
      { title: `Privacy requests for ${personKey}` },
      h(
        Form,
        { onChange: setOptions },
        h(Field, { label: 'Case reference, for the audit log', name: 'reference' }),
        hasRole('reveal') && h(Checkbox, { label: 'Export secure columns (audited)', name: 'reveal' }),
        renderExportButton('Export everything as CSV', 'csv', 'person.zip'),
        renderExportButton('Export as JSON', 'json', 'person.json'),
        hasRole('write') && h(Button, { onClick: () => setErasing(true) }, 'Erase…'),
      ),
      exportAction.error && h(ErrorBanner, { error: exportAction.error }),
      exportAction.value?.messages &&
        h(Banner, { variant: 'warning', title: 'About the export' }, h(Message, { text: exportAction.value.messages })),
      h(Async, {
        input: erasure?.data.receipt,
        load: () => fetchResult('audit/subject', {}, personKey),
        render: renderErasures,
      }),
    ),
    isErasing && h(EraseDialog, { personKey, reference: options.reference, onClose: () => setErasing(false), onDone }),
  ];
}

function Receipt({ data, notices }) {
  // The receipt is for filing, so it omits the fields that have personal data.
  const { unmatched_keys: unmatchedKeys, related_keys: relatedKeys, ...receipt } = data;
  const saveReceipt = () =>
    saveFile(
      `erasure-receipt-${receipt.receipt}.json`,
      new Blob([JSON.stringify(receipt, null, 2)], { type: 'application/json' }),
    );
  const items = [
    ['Receipt', receipt.receipt],
    ['Erased', formatDateTime(receipt.erased_at)],
    ['By', receipt.by],
    receipt.reference && ['Reference', receipt.reference],
    ['Off the disks by', formatDate(receipt.off_disks_by)],
    relatedKeys?.length > 0 && ['Related keys that were not erased', relatedKeys.join(', ')],
  ];
  return [
    h(
      Banner,
      {
        variant: unmatchedKeys?.length ? 'warning' : 'success',
        title: `Erased ${formatCount(receipt.rows, 'row')}`,
        takesFocus: true,
      },
      h(Facts, { items }),
      h('p', h(Button, { onClick: saveReceipt }, 'Download the receipt')),
    ),
    h(Warnings, { notices }),
  ];
}
