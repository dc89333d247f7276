import { formatChangedAddress } from '../../address.js';
import { downloadResult, fetchResult } from '../../api.js';
import { Async, ErrorBanner, useAction } from '../../components/async.js';
import { Card, EmptyState, Facts, Footer, renderBadge } from '../../components/content.js';
import { Button } from '../../components/forms.js';
import { DataTable } from '../../components/table.js';
import { h } from '../../dom.js';
import { formatCount, formatNumber } from '../../format.js';

const MAX_ROWS = 200;

const COLUMNS = [
  {
    heading: 'Reason',
    kind: 'text',
    render: (row) => [
      h('p', h('strong', row._reason)),
      h('p.muted', `${row._table} · ${row._source.split('/').at(-1)}, line ${row._line}`),
    ],
  },
  { heading: 'Values', kind: 'text', render: renderValues },
  {
    heading: 'State',
    render: (row) =>
      row._fixed_by ? renderBadge('success', `Fixed by load ${row._fixed_by}`) : renderBadge('warning', 'Rejected'),
  },
];

/** The rejected rows of one load, or of all loads and producers if `loadId` is null. */
export function Rejects({ loadId }) {
  const download = useAction(() => downloadResult('rejects.csv', 'rejects', { load: loadId, format: 'csv' }));
  const renderRows = ({ data: rows, truncated }) => {
    if (rows.length === 0) {
      return h(EmptyState, {
        title: 'No rejected rows',
        hint: 'They expire, by default after 14 days. A row that was rejected again is listed under the later load.',
      });
    }
    const fixedCount = rows.filter((row) => row._fixed_by).length;
    return [
      h(
        'p.muted',
        'Correct the rows in the download or in the original file, and upload it. A row is marked as fixed once a later load has stored a row with the same valid values.',
      ),
      h(DataTable, { label: 'Rejected rows', rows, columns: COLUMNS }),
      h(
        Footer,
        {
          note: `${truncated ? 'The first ' : ''}${formatCount(rows.length, 'row')}, of which ${formatNumber(fixedCount)} fixed`,
        },
        h(Button, { onClick: download.run, isBusy: download.isRunning }, 'Download to correct'),
      ),
      download.error && h(ErrorBanner, { error: download.error }),
    ];
  };
  return h(
    Card,
    {
      title: loadId ? `Rejected rows of load ${loadId}` : 'Rejected rows',
      takesFocus: true,
      actions: h('a', { href: formatChangedAddress({ rejects: null }) }, 'Back to the loads'),
    },
    h(Async, {
      input: loadId,
      load: () => fetchResult('rejects', { load: loadId, fixes: true, limit: MAX_ROWS }),
      render: renderRows,
    }),
  );
}

/** The reason begins with the name of the invalid column, if there is one. */
function renderValues(row) {
  const invalidName = row._reason.split(' ', 1)[0];
  const items = Object.entries(row)
    .filter(([name, value]) => !name.startsWith('_') && (value !== null || name === invalidName))
    .map(([name, value]) => [name, name === invalidName ? h('mark', value ?? '(empty)') : value]);
  return [h(Facts, { items }), row._raw && h('pre', row._raw)];
}
