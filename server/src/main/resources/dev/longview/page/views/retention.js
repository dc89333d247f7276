import { fetchResult } from '../api.js';
import { Async } from '../components/async.js';
import { Banner, Card, Message, Notice, renderBadge } from '../components/content.js';
import { AddressForm, DateField, Field, Select, toOptions } from '../components/forms.js';
import { DataTable, createCountColumn, createNameColumn } from '../components/table.js';
import { h } from '../dom.js';
import { capitalizeText, formatCount, formatDate, sumField } from '../format.js';
import { getCaller } from '../session.js';

const DEFAULTS = { period: '', precision: '', basis: '', table: '', at: '' };
const UNCHANGED = ['', 'As configured'];

export default {
  title: 'Retention',
  description:
    'The rows that the retention policy deletes, or that a proposed one would. This preview deletes nothing.',

  Component({ parameters }) {
    const { period, precision, basis, table, at } = parameters;
    const proposal = { period: period?.trim(), precision, basis };
    const isProposed = Object.values(proposal).some(Boolean);
    const load = async () => {
      const [configured, proposed] = await Promise.all([
        fetchResult('retention', { table, at }),
        isProposed && fetchResult('retention', { table, at, ...proposal }),
      ]);
      return { configured, proposed };
    };
    return [
      h(
        Card,
        h(
          AddressForm,
          { parameters, defaults: DEFAULTS },
          h(Field, {
            label: 'Proposed period',
            name: 'period',
            placeholder: '18 months, 90 days or forever',
            size: 26,
          }),
          h(Select, {
            label: 'Round the cutoff down to the',
            name: 'precision',
            options: [UNCHANGED, ...toOptions(['day', 'week', 'month', 'quarter', 'year'])],
          }),
          h(Select, {
            label: 'Age counts from',
            name: 'basis',
            options: [UNCHANGED, ['event', 'the event'], ['load', 'the load']],
          }),
          h(Select, {
            label: 'Table',
            name: 'table',
            options: [['', 'All tables'], ...toOptions(getCaller().loadable_tables.map((entry) => entry.table))],
          }),
          h(DateField, { label: 'As of (default: today)', name: 'at' }),
        ),
      ),
      h(Async, {
        input: [proposal, table, at],
        load,
        render: ({ configured, proposed }) =>
          proposed ? renderProposal(proposed, configured) : renderPolicy(configured),
      }),
    ];
  },
};

const POLICY_COLUMNS = [
  createNameColumn('Table', 'table'),
  { heading: 'Policy', kind: 'text', render: (table) => capitalizeText(table.policy) },
  { heading: 'Deletes rows before', render: (table) => formatDate(table.cutoff) },
];

function renderPolicy({ data: tables, notices }) {
  const renderState = (table) => {
    if (!table.cutoff) return renderBadge('neutral', 'Nothing expires');
    return table.in_force ? renderBadge('success', 'Active') : renderBadge('warning', 'Not confirmed');
  };
  const hint =
    'Personal data is retained indefinitely. To set a period, add `retention: {period: 24 months}` to `longview.yaml`.';
  const columns = [
    ...POLICY_COLUMNS,
    { heading: 'State', render: renderState },
    createCountColumn('Expiring rows', 'expiring'),
  ];
  return [
    tables.every((table) => !table.cutoff) &&
      h(Banner, { variant: 'warning', title: 'No retention period is set' }, h(Message, { text: hint })),
    notices.length > 0 &&
      h(
        Banner,
        { variant: 'warning' },
        notices.map((notice) => h(Notice, notice)),
      ),
    h(Card, h(DataTable, { label: 'Retention', rows: tables, columns })),
  ];
}

function renderProposal({ data: tables, notices }, configured) {
  const rows = tables.map((table) => ({
    ...table,
    configuredCount: configured.data.find((other) => other.table === table.table)?.expiring,
  }));
  const columns = [
    ...POLICY_COLUMNS,
    createCountColumn('Rows that it would delete', 'expiring'),
    createCountColumn('With the configured policy', 'configuredCount'),
  ];
  return [
    h(
      Banner,
      {
        variant: 'neutral',
        title: `The proposed policy would delete ${formatCount(sumField(tables, 'expiring'), 'row')}`,
      },
      notices.map((notice) => h(Notice, notice)),
    ),
    h(Card, h(DataTable, { label: 'Proposed retention', rows, columns })),
  ];
}
