import { formatAddress, formatChangedAddress } from '../address.js';
import { fetchData, fetchResult } from '../api.js';
import { Async } from '../components/async.js';
import { Card, EmptyState, renderBadge } from '../components/content.js';
import { DownloadFooter } from '../components/download.js';
import { AddressForm, Select } from '../components/forms.js';
import { DataTable, RawTable, createCountColumn, createNameColumn } from '../components/table.js';
import { h } from '../dom.js';
import { formatCount, formatDateTime } from '../format.js';

const MAX_CHANGED_ROWS = 100;

export default {
  title: 'Versions',
  description:
    'A version is a snapshot of the history. A cursor stores the last version that a consumer has acknowledged.',

  Component: ({ parameters }) =>
    h(Async, {
      load: () => Promise.all([fetchData('versions'), fetchData('cursors')]),
      render([versions, cursors]) {
        if (versions.length === 0) {
          return h(
            Card,
            h(EmptyState, {
              title: 'There are no versions yet',
              hint: 'Every upload commits one. The service commits its own input on a schedule.',
            }),
          );
        }
        return [
          h(Changes, { versions, parameters }),
          h(Card, { title: 'Retained versions' }, renderVersionTable(versions)),
          h(Card, { title: 'Cursors' }, renderCursorTable(cursors, versions)),
        ];
      },
    }),
};

function Changes({ versions, parameters }) {
  const defaults = { since: String(versions[1]?.version ?? 0), until: String(versions[0].version) };
  const range = { since: parameters.since ?? defaults.since, until: parameters.until ?? defaults.until };
  const options = versions.map(({ version, created_at: createdAt }) => [
    version,
    `Version ${version}, ${formatDateTime(createdAt)}`,
  ]);
  const columns = [
    { heading: 'Table', render: ({ table }) => h('a', { href: formatChangedAddress({ ...range, table }) }, table) },
    createCountColumn('Inserted', 'inserted'),
    createCountColumn('Updated', 'updated'),
    createCountColumn('Deleted', 'deleted'),
  ];
  const renderCounts = (tables) => {
    const rows = tables.filter((table) => table.inserted + table.updated + table.deleted > 0);
    return rows.length === 0
      ? h('p.muted', 'No table changed between these versions.')
      : h(DataTable, { label: 'Changes by table', rows, columns });
  };
  const isOrdered = Number(range.since) <= Number(range.until);
  return [
    h(
      Card,
      { title: 'Changes between two versions' },
      // Without defaults, the address names both versions, so that a link shows the same changes after the next load.
      h(
        AddressForm,
        { parameters: range, defaults: { since: '', until: '' }, resetParameters: ['table'] },
        h(Select, { label: 'From', name: 'since', options: [...options, [0, 'The empty history']] }),
        h(Select, { label: 'To', name: 'until', options }),
      ),
      isOrdered
        ? h(Async, { input: range, load: () => fetchData('changes', range), render: renderCounts })
        : h('p.error', 'The first version must not be newer than the second.'),
    ),
    isOrdered && parameters.table && h(ChangedRows, { key: parameters.table, table: parameters.table, range }),
  ];
}

function ChangedRows({ table, range }) {
  const path = `delta/${encodeURIComponent(table)}`;
  const renderRows = ({ data: rows, truncated }) => [
    rows.length > 0 && h(RawTable, { label: `Changes in ${table}`, rows }),
    h(DownloadFooter, {
      note: truncated
        ? `The first ${MAX_CHANGED_ROWS} changes. A download has all of them.`
        : formatCount(rows.length, 'change'),
      fileName: `${table}-changes`,
      request: [path, range],
    }),
  ];
  return h(
    Card,
    { title: `Changes in ${table}`, takesFocus: true },
    h(Async, {
      input: range,
      load: () => fetchResult(path, { ...range, limit: MAX_CHANGED_ROWS }),
      render: renderRows,
    }),
  );
}

function renderVersionTable(versions) {
  const renderNameBadges = (names) => names?.split(' ').map((name) => renderBadge('neutral', name));
  const columns = [
    {
      heading: 'Version',
      render: (entry) => [
        h('strong', `Version ${entry.version}`),
        ' ',
        entry.offset === 0 && renderBadge('success', 'Current'),
      ],
    },
    { heading: 'Created', render: (entry) => formatDateTime(entry.created_at) },
    {
      heading: 'Operation',
      render: (entry) => [entry.made_by, entry.load > 0 && h('span.muted', ` · load ${entry.load}`)],
    },
    { heading: 'Pins', render: (entry) => renderNameBadges(entry.pins) },
    { heading: 'Cursors', render: (entry) => renderNameBadges(entry.cursors) },
    {
      heading: 'Query',
      kind: 'action',
      render: ({ version }) =>
        h('a', { href: formatAddress('sql', { version }), 'aria-label': `Query version ${version}` }, 'Query'),
    },
  ];
  return h(DataTable, { label: 'Retained versions', rows: versions, columns });
}

function renderCursorTable(cursors, versions) {
  if (cursors.length === 0) {
    const hint =
      'A consumer reads changes with `longview delta TABLE --cursor NAME`, and acknowledges them with `longview ack`.';
    return h(EmptyState, { title: 'There are no cursors yet', hint });
  }
  const renderState = (cursor) => {
    const versionLag = versions[0].version - cursor.version;
    if (cursor.expired) return renderBadge('danger', 'Expired: the consumer must resynchronise');
    return versionLag > 0
      ? renderBadge('warning', `${formatCount(versionLag, 'version')} behind`)
      : renderBadge('success', 'Up to date');
  };
  const columns = [
    createNameColumn('Cursor', 'cursor'),
    { heading: 'Version', render: (cursor) => cursor.version },
    { heading: 'State', render: renderState },
    { heading: 'Acknowledged', render: (cursor) => formatDateTime(cursor.acknowledged_at) },
    { heading: 'Expires', render: (cursor) => formatDateTime(cursor.expires_at) },
  ];
  return h(DataTable, { label: 'Cursors', rows: cursors, columns });
}
