// Tables. On a narrow screen each row of a DataTable becomes a block with labelled values.

import { changeParameters } from '../address.js';
import { h } from '../dom.js';
import { formatNumber, formatPercent } from '../format.js';
import { Button } from './forms.js';

/**
 * Each column is {heading, render, kind, sortKey}; falsy columns are omitted. `render` returns a row's cell. `kind`
 * is number, text (which wraps) or action. A column with a `sortKey` sets the address's `sort` and `order`.
 *
 * @param sort the current {key, isAscending}
 */
export function DataTable({ label, rows, columns, sort, isRaw = false }) {
  const shownColumns = columns.filter(Boolean);
  const renderCell = (row, { heading, render, kind }) =>
    h('td', { class: kind, 'data-label': heading }, h('div', render(row)));
  return h(
    'div.table-container',
    { tabIndex: 0, role: 'region', 'aria-label': label },
    h(
      'table',
      { class: !isRaw && shownColumns.length > 2 && 'stacking' },
      h(
        'thead',
        h(
          'tr',
          shownColumns.map((column) => renderHeading(column, sort)),
        ),
      ),
      h(
        'tbody',
        rows.map((row) =>
          h(
            'tr',
            shownColumns.map((column) => renderCell(row, column)),
          ),
        ),
      ),
    ),
  );
}

function renderHeading({ heading, kind, sortKey }, sort) {
  if (!sortKey)
    return h('th', { scope: 'col', class: kind }, kind === 'action' ? h('span.visually-hidden', heading) : heading);
  const isSorted = sort.key === sortKey;
  const isNextAscending = isSorted ? !sort.isAscending : kind === 'text';
  const onClick = () => changeParameters({ sort: sortKey, order: isNextAscending ? 'asc' : null, page: null });
  const direction = sort.isAscending ? 'ascending' : 'descending';
  return h(
    'th.sortable',
    { scope: 'col', class: kind, 'aria-sort': isSorted ? direction : undefined },
    h('button', { type: 'button', onClick }, heading),
  );
}

export const createCountColumn = (heading, fieldName) => ({
  heading,
  kind: 'number',
  render: (row) =>
    row[fieldName] ? formatNumber(row[fieldName]) : h('span.muted', row[fieldName] === null ? '–' : '0'),
});

export const createRateColumn = (heading, fieldName) => ({
  heading,
  kind: 'number',
  render: (row) => formatPercent(row[fieldName]),
});

export const createNameColumn = (heading, fieldName) => ({ heading, render: (row) => h('strong', row[fieldName]) });

/** A table with a column for each field of the first row. Values are not formatted, and it scrolls sideways. */
export function RawTable({ label, rows }) {
  const renderValue = (value) => {
    if (value === null) return h('span.muted', 'null');
    return typeof value === 'object' ? JSON.stringify(value) : String(value);
  };
  const columns = Object.keys(rows[0]).map((name) => ({
    heading: name,
    kind: rows.some((row) => typeof row[name] === 'number') ? 'number' : 'value',
    render: (row) => renderValue(row[name]),
  }));
  return h(DataTable, { label, rows, columns, isRaw: true });
}

/** Returns the index of the first row on the page that the address names. */
export function getPageOffset(parameters, pageSize) {
  return /^[1-9]\d{0,6}$/.test(parameters.page) ? (parameters.page - 1) * pageSize : 0;
}

export const formatPageRange = (offset, rowCount, total) =>
  `${formatNumber(offset + 1)}–${formatNumber(offset + rowCount)} of ${total}`;

export function PageButtons({ offset, pageSize, totalCount }) {
  const page = offset / pageSize + 1;
  const renderButton = (label, newPage, isDisabled) =>
    h(Button, { isDisabled, onClick: () => changeParameters({ page: newPage > 1 && newPage }) }, label);
  return (
    (totalCount > pageSize || page > 1) && [
      renderButton('Previous', page - 1, page === 1),
      renderButton('Next', page + 1, offset + pageSize >= totalCount),
    ]
  );
}
