import { formatAddress } from '../address.js';
import { fetchData, fetchResult } from '../api.js';
import { Async, ErrorBanner, useAction } from '../components/async.js';
import { Chart, createSeries } from '../components/chart.js';
import { Banner, Card, EmptyState, Facts, Message, Warnings, renderBadge } from '../components/content.js';
import { Dialog, DialogActions } from '../components/dialog.js';
import { Button, Form } from '../components/forms.js';
import { h, useState } from '../dom.js';
import { formatCount, formatDateTime, formatDuration, formatNumber } from '../format.js';
import { hasRole } from '../session.js';

const BADGES_BY_STATE = {
  ok: ['success', 'Up to date'],
  current: ['success', 'Up to date'],
  never_refreshed: ['neutral', 'Never refreshed'],
  undeclared: ['neutral', 'No longer declared'],
  behind: ['warning', 'Behind'],
  stale: ['warning', 'Stale'],
  changed: ['warning', 'Declaration changed'],
  unfinished: ['warning', 'Running or interrupted'],
  unconfirmed: ['warning', 'Needs confirmation'],
  held: ['warning', 'Held'],
  refused: ['danger', 'Refused'],
  failed: ['danger', 'Failed'],
};
const BLOCKED_STATES = ['refused', 'failed', 'held', 'unconfirmed'];

export default {
  title: 'Deliveries',
  description: 'Derived tables, such as segments, and the destinations that receive each table’s changes.',

  Component: () =>
    h(Async, {
      load: () => Promise.all([fetchData('derived-tables'), fetchData('destinations')]),
      render: ([tables, destinations], { reload }) => [
        h('h2.section-heading', 'Derived tables'),
        tables.map((table) => h(DerivedTable, { key: table.table, table, reload })),
        tables.length === 0 &&
          h(
            Card,
            h(EmptyState, {
              title: 'There are no derived tables',
              hint: 'Declare one under `tables` in `longview.yaml`, with a `query` or a `segment`.',
            }),
          ),
        h('h2.section-heading', 'Destinations'),
        destinations.map((destination) => h(Destination, { key: destination.name, destination, reload })),
        destinations.length === 0 &&
          h(
            Card,
            h(EmptyState, {
              title: 'There are no destinations',
              hint: 'Declare one under `destinations` in `longview.yaml`.',
            }),
          ),
      ],
    }),
};

const formatChanges = ({ inserted, updated, deleted }) =>
  `${formatNumber(inserted)} inserted, ${formatNumber(updated)} updated, ${formatNumber(deleted)} deleted`;

/** The last problem remains in the state after a later success. */
function renderProblem(state, operation, at, text) {
  return BLOCKED_STATES.includes(state)
    ? h(
        Banner,
        { variant: BADGES_BY_STATE[state][0], title: `The ${operation} of ${formatDateTime(at)} did not complete` },
        h(Message, { text }),
      )
    : h('details', h('summary', `An earlier problem, of ${formatDateTime(at)}`), h(Message, { text }));
}

function DerivedTable({ table, reload }) {
  const refresh = useAction(() => fetchResult('refresh', { table: table.table }, '').finally(reload));
  const outcome = refresh.value?.data.tables.find((result) => result.table === table.table);
  const actions = [
    renderBadge(...BADGES_BY_STATE[table.state]),
    hasRole('write') &&
      table.state !== 'undeclared' &&
      h(
        Button,
        { label: `Refresh ${table.table} now`, onClick: refresh.run, isBusy: refresh.isRunning },
        'Refresh now',
      ),
  ];
  const items = [
    ['Rows', formatNumber(table.rows)],
    [
      'Last refresh',
      table.refreshed_at
        ? [
            formatDateTime(table.refreshed_at),
            ', ',
            h(
              'a',
              {
                href: formatAddress('versions', { until: table.version, since: table.version - 1, table: table.table }),
              },
              `version ${table.version}`,
            ),
          ]
        : 'Never',
    ],
    ['Schedule', table.refresh_seconds ? `Every ${formatDuration(table.refresh_seconds)}` : 'None'],
  ];
  const sizes = {
    labels: table.history.map(({ at }) => formatDateTime(at)),
    series: createSeries(table.history, ['Rows', 'row_count']),
  };
  return h(
    Card,
    { title: table.table, actions },
    h(Facts, { items }),
    refresh.error && h(ErrorBanner, { error: refresh.error }),
    outcome?.outcome === 'refreshed' && [
      h(Banner, { variant: 'success', title: `Refreshed: ${formatChanges(outcome)}` }),
      h(Warnings, { notices: refresh.value.notices }),
    ],
    table.last_problem && renderProblem(table.state, 'refresh', table.last_problem.at, table.last_problem.reason),
    table.history.length > 1 &&
      h(Chart, {
        title: `Rows at each refresh, from ${formatNumber(table.history[0].row_count)} to ${formatNumber(table.history.at(-1).row_count)}`,
        type: 'line',
        ...sizes,
      }),
  );
}

function Destination({ destination, reload }) {
  const { name, state, last_success: success, last_failure: failure } = destination;
  const [isConfirming, setConfirming] = useState(false);
  const delivery = useAction(async (confirm) => {
    const report = await fetchData('deliver', { destination: name, confirm }, '').finally(reload);
    setConfirming(false);
    return report.destinations[0];
  });
  const onClose = () => setConfirming(false);
  const actions = [
    renderBadge(...BADGES_BY_STATE[state]),
    hasRole('write') && state === 'unconfirmed' && h(Button, { onClick: () => setConfirming(true) }, 'Confirm…'),
    hasRole('write') &&
      h(
        Button,
        { label: `Deliver to ${name} now`, onClick: () => delivery.run(false), isBusy: delivery.isRunning },
        'Deliver now',
      ),
  ];
  const items = [
    ['Kind', destination.kind.replace('_', ' ')],
    ['Tables', destination.tables.join(', ') || 'All'],
    ['Last delivery', success ? `${formatDateTime(success.at)}: ${formatChanges(success)}` : 'Never'],
    destination.lag_versions > 0 && ['Behind by', formatCount(destination.lag_versions, 'version')],
  ];
  return h(
    Card,
    { title: name, actions },
    h(Facts, { items }),
    delivery.error && h(ErrorBanner, { error: delivery.error }),
    delivery.value?.outcome === 'delivered' &&
      h(Banner, { variant: 'success', title: `Delivered: ${formatChanges(delivery.value)}` }),
    failure && renderProblem(state, 'delivery', failure.at, failure.message),
    isConfirming &&
      h(
        Dialog,
        { title: `Confirm the delivery to ${name}`, onClose },
        h(Message, { text: failure.message }),
        h(
          Form,
          { onSubmit: () => delivery.run(true) },
          h(DialogActions, { action: delivery, onClose, variant: 'danger' }, 'Deliver this change'),
        ),
      ),
  );
}
