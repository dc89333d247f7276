// The gaps and the accepted days, with the dialogs that accept days and withdraw an acceptance.

import { fetchData } from '../../api.js';
import { useAction } from '../../components/async.js';
import { Banner, Card, renderBadge } from '../../components/content.js';
import { Dialog, DialogActions } from '../../components/dialog.js';
import { Button, DateField, Field, Form } from '../../components/forms.js';
import { DataTable } from '../../components/table.js';
import { h, useState } from '../../dom.js';
import {
  countDaysBetween,
  formatCount,
  formatDate,
  formatDateRange,
  formatDateTime,
  formatNumber,
} from '../../format.js';
import { getCaller, getToday, hasRole } from '../../session.js';

const MAX_REASON_LENGTH = 1000;

export const countGapDays = (gap) => countDaysBetween(gap.from, gap.to) + 1;

/** Merges the gaps that differ only in their table, since one outage usually affects several tables. */
export function groupGaps(tables) {
  const gaps = tables.flatMap(({ table, gaps }) => gaps.map((gap) => ({ ...gap, table })));
  return mergeTables(gaps, (gap) => [gap.from, gap.to, gap.kind, gap.business_unit, gap.recoverable_until]).sort(
    (a, b) => a.from.localeCompare(b.from),
  );
}

function mergeTables(rows, getKey) {
  return [...Map.groupBy(rows, (row) => JSON.stringify(getKey(row))).values()].map((members) => ({
    ...members[0],
    members,
    tables: [...new Set(members.map((member) => member.table))],
  }));
}

export function Gaps({ gaps, acceptances, unit, onChange }) {
  const [dialog, setDialog] = useState(null);
  const [outcome, setOutcome] = useState(null);
  const dialogProps = {
    onClose: () => setDialog(null),
    onDone(title) {
      setDialog(null);
      setOutcome((previous) => ({ title, id: (previous?.id ?? 0) + 1 }));
      onChange();
    },
  };
  const accepted = mergeTables(
    acceptances.filter((row) => !unit || !row.business_unit || String(row.business_unit) === unit),
    (row) => [row.from, row.to, row.business_unit, row.reason, row.accepted_by, row.accepted_at],
  );
  const createActionColumn = (label, createDialog) =>
    hasRole('write') && {
      heading: label,
      kind: 'action',
      render: (row) =>
        h(Button, { label: `${label} ${formatDays(row)}`, onClick: () => setDialog(createDialog(row)) }, label),
    };
  return [
    outcome && h(Banner, { key: outcome.id, variant: 'success', title: outcome.title, takesFocus: true }),
    gaps.length > 0 &&
      h(
        Card,
        { title: 'Gaps' },
        h(DataTable, {
          label: 'Gaps',
          rows: gaps,
          columns: [...GAP_COLUMNS, createActionColumn('Accept', (gap) => h(AcceptDialog, { gap, ...dialogProps }))],
        }),
      ),
    accepted.length > 0 &&
      h(
        Card,
        { title: 'Accepted days' },
        h(DataTable, {
          label: 'Accepted days',
          rows: accepted,
          columns: [
            ...ACCEPTANCE_COLUMNS,
            createActionColumn('Withdraw', (acceptance) =>
              h(WithdrawDialog, { acceptance, acceptances, ...dialogProps }),
            ),
          ],
        }),
      ),
    dialog,
  ];
}

function formatDays({ from, to }) {
  if (from && to) return formatDateRange(from, to);
  return from ? `from ${formatDate(from)} on` : `up to ${formatDate(to)}`;
}

const formatUnit = (row) => (row.business_unit ? `business unit ${row.business_unit}` : 'all business units');

const SCOPE_COLUMN = {
  heading: 'Tables',
  kind: 'text',
  render: (row) => [h('p', row.tables.join(', ')), h('p.muted', formatUnit(row))],
};

const GAP_COLUMNS = [
  {
    heading: 'Days',
    render: (gap) => [h('p', h('strong', formatDays(gap))), h('p.muted', formatCount(countGapDays(gap), 'day'))],
  },
  { heading: 'Extent', render: renderExtent },
  SCOPE_COLUMN,
  { heading: 'In the data views until', render: (gap) => renderDeadline(gap.in_data_view_until) },
  { heading: 'By extract or API until', render: (gap) => renderDeadline(gap.recoverable_until) },
];

const ACCEPTANCE_COLUMNS = [
  { heading: 'Days', render: (row) => h('strong', formatDays(row)) },
  SCOPE_COLUMN,
  { heading: 'Reason', kind: 'text', render: (row) => row.reason },
  { heading: 'Accepted by', render: (row) => [h('p', row.accepted_by), h('p.muted', formatDateTime(row.accepted_at))] },
];

function renderExtent({ kind, members }) {
  const isEstimated = members.every((gap) => gap.estimated_loss > 0);
  return [
    kind === 'partial' ? renderBadge('warning', 'Partial') : renderBadge('danger', 'Missing'),
    isEstimated &&
      h('p.muted', `about ${formatNumber(members.reduce((sum, gap) => sum + gap.estimated_loss, 0))} events`),
  ];
}

function renderDeadline(lastDay) {
  if (!lastDay) return null;
  const remainingDays = countDaysBetween(getToday(), lastDay);
  return [
    h('p', formatDate(lastDay)),
    remainingDays < 0
      ? renderBadge('neutral', 'Passed')
      : renderBadge(remainingDays < 30 ? 'danger' : 'warning', `${formatCount(remainingDays, 'day')} left`),
  ];
}

function AcceptDialog({ gap, onClose, onDone }) {
  // A secondary table has the gaps of its source table, and can't be accepted by itself.
  const tables = gap.tables.filter((name) => getCaller().loadable_tables.some(({ table }) => table === name));
  const action = useAction(async (values) => {
    await fetchData('coverage/accept', { ...values, table: tables, business_unit: gap.business_unit }, '');
    onDone(`Accepted ${formatDays(values)}`);
  });
  const isUnitGap = Boolean(gap.business_unit);
  return h(
    Dialog,
    { title: 'Accept these days', onClose },
    h(
      'p',
      `You confirm that no events are missing from ${gap.tables.join(', ')} on these days, for ${formatUnit(gap)}. Queries and segments then treat the days as complete. If the events exist, load them instead.`,
    ),
    isUnitGap &&
      h(
        'p.muted',
        'If the business unit opened after these days, clear the first day. If it has closed, clear the last day.',
      ),
    h(
      Form,
      { values: { from: gap.cause === 'unit_begins' ? '' : gap.from, to: gap.to }, onSubmit: action.run },
      h(Field, {
        label: `Reason (recorded as given by ${getCaller().name})`,
        name: 'reason',
        required: true,
        pattern: '.*\\S.*',
        maxLength: MAX_REASON_LENGTH,
        class: 'wide',
      }),
      h(DateField, { label: 'First day', name: 'from', required: !isUnitGap }),
      h(DateField, { label: 'Last day', name: 'to', required: !isUnitGap }),
      h(DialogActions, { action, onClose }, 'Accept the days'),
    ),
  );
}

function WithdrawDialog({ acceptance, acceptances, onClose, onDone }) {
  const { from, to, tables, business_unit: unit } = acceptance;
  const action = useAction(async () => {
    await fetchData('coverage/withdraw', { from, to, table: tables, business_unit: unit }, '');
    onDone(`Withdrew the acceptance of ${formatDays(acceptance)}`);
  });
  const isAlsoWithdrawn = (other) =>
    !acceptance.members.includes(other) &&
    tables.includes(other.table) &&
    (!unit || other.business_unit === unit) &&
    !(other.from && to && other.from > to) &&
    !(other.to && from && other.to < from);
  return h(
    Dialog,
    { title: 'Withdraw this acceptance', onClose },
    h(
      'p',
      `${acceptance.accepted_by} accepted ${formatDays(acceptance)} in ${tables.join(', ')}: “${acceptance.reason}”. Without the acceptance, those days can be a gap again.`,
    ),
    acceptances
      .filter(isAlsoWithdrawn)
      .map((other) =>
        h(
          'p.list-item',
          `This also withdraws the overlapping acceptance of ${formatDays(other)} in ${other.table}, for ${formatUnit(other)}.`,
        ),
      ),
    h(Form, { onSubmit: action.run }, h(DialogActions, { action, onClose }, 'Withdraw the acceptance')),
  );
}
