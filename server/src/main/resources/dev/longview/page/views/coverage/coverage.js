import { changeParameters, formatAddress } from '../../address.js';
import { fetchData } from '../../api.js';
import { Async } from '../../components/async.js';
import { Calendar, DailyBars, Legend } from '../../components/calendar.js';
import {
  Banner,
  Card,
  EmptyState,
  Notice,
  StatTiles,
  Tabs,
  UploadLink,
  renderBadge,
} from '../../components/content.js';
import { AddressForm, Button, Select, toOptions } from '../../components/forms.js';
import { DataTable, createCountColumn, createNameColumn } from '../../components/table.js';
import { h } from '../../dom.js';
import {
  addDays,
  capitalizeText,
  countDaysBetween,
  formatAge,
  formatCount,
  formatDate,
  formatDateRange,
  formatDateTime,
  formatNumber,
  sumField,
} from '../../format.js';
import { getCaller, getToday } from '../../session.js';
import { Gaps, countGapDays, groupGaps } from './gaps.js';

/** Fifteen months: a complete year, and three months of context. */
const DAYS_PER_PAGE = 455;
const BADGES_BY_STATE = {
  ok: ['success', 'Complete'],
  gaps: ['danger', 'Has gaps'],
  stale: ['warning', 'Stale'],
  unused: ['neutral', 'Unused'],
};

export default {
  title: 'Coverage',
  description: 'The row counts, the latest events and the gaps of each table.',

  Component({ parameters }) {
    const scope = { business_unit: parameters.business_unit };
    return h(Async, {
      input: scope,
      load: () =>
        Promise.all([fetchData('status', scope), fetchData('coverage', scope), fetchData('coverage/acceptances')]),
      render: ([status, allDays, acceptances], { reload }) =>
        h(Coverage, { status, allDays, acceptances, parameters, reload }),
    });
  },
};

function Coverage({ status, allDays, acceptances, parameters, reload }) {
  if (status.tables.every((table) => table.state === 'unused')) {
    const hint = 'Upload an extract or a data view export, or explore sample data with `longview demo --serve`.';
    return h(Card, h(EmptyState, { title: 'The history is empty', hint }, h(UploadLink)));
  }
  const chartedTables = status.tables.filter((table) =>
    allDays.some((entry) => entry.table === table.table && entry.state !== 'outside'),
  );
  const gaps = groupGaps(status.tables);
  const unit = parameters.business_unit;
  const createUnitTab = (tabUnit) => [
    formatAddress('coverage', { business_unit: tabUnit }),
    tabUnit ? `Business unit ${tabUnit}` : 'All business units',
    tabUnit === unit,
  ];
  return [
    (status.business_units.length > 1 || unit) &&
      h(Tabs, { tabs: [undefined, ...status.business_units.map(String)].map(createUnitTab) }),
    renderHealthBanner(status),
    renderSummary(status, chartedTables, gaps),
    h(Gaps, { gaps, acceptances, unit, onChange: reload }),
    chartedTables.length > 0 && h(Charts, { tables: chartedTables, allDays, parameters }),
    h(
      Card,
      { title: 'Other tables' },
      renderOtherTables(status.tables.filter((table) => !chartedTables.includes(table))),
    ),
  ];
}

function renderHealthBanner({ healthy, notices }) {
  const warningCount = notices.filter((notice) => notice.level === 'warning').length;
  return h(
    Banner,
    {
      variant: healthy ? 'success' : 'danger',
      title: healthy ? 'No gap was found, and the history is up to date' : 'The history needs attention',
    },
    notices.filter((notice) => notice.level === 'problem').map(({ text }) => h(Notice, { text })),
    notices.length > 0 &&
      h(
        'details',
        h(
          'summary',
          `${warningCount > 0 ? `${formatCount(warningCount, 'warning')}, remedies` : 'Remedies'} and notes`,
        ),
        notices.map((notice) => h(Notice, notice)),
      ),
  );
}

function renderSummary(status, eventTables, gaps) {
  const latestEventTime = eventTables
    .map((table) => table.marker)
    .filter(Boolean)
    .sort()
    .at(-1);
  const missingDays = new Set(
    gaps.flatMap((gap) => Array.from({ length: countGapDays(gap) }, (_, offset) => addDays(gap.from, offset))),
  );
  const items = [
    ['Events stored', formatNumber(sumField(eventTables, 'rows')), `in ${formatCount(eventTables.length, 'table')}`],
    [
      'History begins',
      formatDate(status.began) || 'Not yet',
      status.began && `${formatCount(countDaysBetween(status.began, getToday()), 'day')} ago`,
    ],
    [
      'Latest event',
      latestEventTime ? capitalizeText(formatAge(latestEventTime, getCaller().now)) : 'None',
      formatDateTime(latestEventTime),
    ],
    [
      'Days with a gap',
      formatNumber(missingDays.size),
      gaps.length ? `in ${formatCount(gaps.length, 'gap')}` : 'no gaps',
    ],
  ];
  return h(StatTiles, { items });
}

/** The bar chart and the calendars, which share one pair of pagination buttons. */
function Charts({ tables, allDays, parameters }) {
  const [firstDay, lastDay] = [allDays[0].day, allDays.at(-1).day];
  const end = allDays.some((entry) => entry.day === parameters.end) ? parameters.end : lastDay;
  const start = [firstDay, addDays(end, 1 - DAYS_PER_PAGE)].sort().at(-1);
  const tableNames = tables.map((table) => table.table);
  const chartedName = tableNames.includes(parameters.table) ? parameters.table : tableNames[0];
  const listEntries = (name) =>
    allDays.filter((entry) => entry.table === name && entry.day >= start && entry.day <= end);
  const renderPageButton = (label, dayCount, isDisabled) =>
    h(Button, { isDisabled, onClick: () => changeParameters({ end: addDays(end, dayCount) }) }, label);
  const actions = [
    h('span.muted', formatDateRange(start, end)),
    countDaysBetween(firstDay, lastDay) >= DAYS_PER_PAGE && [
      renderPageButton('Earlier', -DAYS_PER_PAGE, start === firstDay),
      renderPageButton('Later', DAYS_PER_PAGE, end === lastDay),
    ],
    h(
      AddressForm,
      { parameters: { table: chartedName }, defaults: { table: tableNames[0] } },
      h(Select, { label: 'Table', name: 'table', options: toOptions(tableNames) }),
    ),
  ];
  const renderCalendar = (table) =>
    h(
      'div.calendar-row',
      renderTableSummary(table),
      h(Calendar, { label: `Calendar of ${table.table}`, entries: listEntries(table.table) }),
    );
  return [
    h(
      Card,
      { title: 'Events per day', actions },
      h(DailyBars, { label: `Events per day in ${chartedName}`, entries: listEntries(chartedName) }),
    ),
    h(Card, { title: 'Calendar', actions: h(Legend) }, h('div', tables.map(renderCalendar))),
  ];
}

function renderTableSummary(table) {
  return h(
    'div.table-summary',
    h('h3', table.table, renderBadge(...BADGES_BY_STATE[table.state])),
    h('p', formatCount(table.rows, 'row')),
    table.marker &&
      h('p', { title: formatDateTime(table.marker) }, `Latest ${formatAge(table.marker, getCaller().now)}`),
  );
}

function renderOtherTables(tables) {
  const renderState = ({ state }) =>
    state === 'ok' ? renderBadge('success', 'In use') : renderBadge(...BADGES_BY_STATE[state]);
  const columns = [
    createNameColumn('Table', 'table'),
    { heading: 'State', render: renderState },
    { heading: 'Last loaded', render: (table) => formatDateTime(table.loaded_at) },
    createCountColumn('Rows', 'rows'),
  ];
  return h(DataTable, { label: 'Other tables', rows: tables, columns });
}
