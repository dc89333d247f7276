// The reports of the Trends view. Each has a query, charts and columns.

import { formatChangedAddress } from '../../address.js';
import { createSeries } from '../../components/chart.js';
import { createCountColumn, createNameColumn, createRateColumn } from '../../components/table.js';
import { h } from '../../dom.js';
import { addDays, countDaysBetween, formatDate } from '../../format.js';
import { joinConditions, quoteLiteral } from '../../sql.js';

const MAX_BARS = 12;

/** A row with missing sends has responses without a denominator, so no rate includes it. */
const buildRate = (numerator, denominator) =>
  `sum(${numerator}) FILTER (missing_sends = 0) / nullif(sum(${denominator}) FILTER (missing_sends = 0), 0)`;

const TOTALS = `sum(sent)::BIGINT AS sent_count, ${buildRate('unique_opens', 'delivered')} AS open_rate,
  ${buildRate('unique_clicks', 'delivered')} AS click_rate, ${buildRate('bounces', 'sent')} AS bounce_rate,
  ${buildRate('unsubscribes', 'delivered')} AS unsubscribe_rate, ${buildRate('complaints', 'delivered')} AS complaint_rate`;

const TOTAL_COLUMNS = [
  createCountColumn('Sent', 'sent_count'),
  createRateColumn('Opened', 'open_rate'),
  createRateColumn('Clicked', 'click_rate'),
  createRateColumn('Bounced', 'bounce_rate'),
  createRateColumn('Unsubscribed', 'unsubscribe_rate'),
  createRateColumn('Complained', 'complaint_rate'),
];

const RATE_NOTE =
  'Rates are per email, and include machine opens and scanner clicks. They omit a group of emails if the history lacks some of its sent events.';

const buildWeekCondition = ({ from, to }) =>
  joinConditions(from && `week + 6 >= ${quoteLiteral(from)}::DATE`, to && `week <= ${quoteLiteral(to)}::DATE`);

const buildDayCondition = ({ from, to }) =>
  joinConditions(
    from && `EventDate::DATE >= ${quoteLiteral(from)}::DATE`,
    to && `EventDate::DATE <= ${quoteLiteral(to)}::DATE`,
  );

const WEEK_COLUMN = { heading: 'Week of', render: (row) => h('strong', formatDate(row.week)) };

/** Sorts `rows`, which are newest first, from oldest to newest, and adds the weeks that have no row. */
function fillWeeks(rows) {
  const rowsByWeek = new Map(rows.map((row) => [row.week, row]));
  const firstWeek = rows.at(-1).week;
  const weeks = Array.from({ length: countDaysBetween(firstWeek, rows[0].week) / 7 + 1 }, (_, index) =>
    addDays(firstWeek, 7 * index),
  );
  return { labels: weeks.map(formatDate), weeks: weeks.map((week) => rowsByWeek.get(week) ?? {}) };
}

function createRankingCharts(allRows, getLabel, noun) {
  const rows = allRows.slice(0, MAX_BARS);
  const labels = rows.map(getLabel);
  const scope = allRows.length > MAX_BARS ? `, for the ${MAX_BARS} largest` : '';
  return [
    { title: `Sent by ${noun}${scope}`, type: 'bar', labels, series: createSeries(rows, ['Sent', 'sent_count']) },
    {
      title: `Rates by ${noun}${scope}`,
      type: 'bar',
      labels,
      isRate: true,
      series: createSeries(rows, ['Opened', 'open_rate'], ['Clicked', 'click_rate'], ['Bounced', 'bounce_rate']),
    },
  ];
}

const weeks = {
  title: 'Weeks',
  hasPeriod: true,
  note: `Each response counts in the week in which its email was sent. ${RATE_NOTE}`,
  emptyHint: 'Load sent events, or choose other dates.',
  buildQuery: (parameters) =>
    `SELECT week, ${TOTALS} FROM domain_summary
    WHERE ${joinConditions(buildWeekCondition(parameters), parameters.domain && `Domain = ${quoteLiteral(parameters.domain)}`)}
    GROUP BY week ORDER BY week DESC`,
  createCharts(rows) {
    const { labels, weeks } = fillWeeks(rows);
    return [
      { title: 'Emails sent by week', type: 'column', labels, series: createSeries(weeks, ['Sent', 'sent_count']) },
      {
        title: 'Open and click rates',
        type: 'line',
        labels,
        isRate: true,
        series: createSeries(weeks, ['Opened', 'open_rate'], ['Clicked', 'click_rate']),
      },
      {
        title: 'Bounce, unsubscribe and complaint rates',
        type: 'line',
        labels,
        isRate: true,
        series: createSeries(
          weeks,
          ['Bounced', 'bounce_rate'],
          ['Unsubscribed', 'unsubscribe_rate'],
          ['Complained', 'complaint_rate'],
        ),
      },
    ];
  },
  columns: [WEEK_COLUMN, ...TOTAL_COLUMNS],
};

const domains = {
  title: 'Domains',
  hasPeriod: true,
  note: `The dates select complete weeks. ${RATE_NOTE}`,
  emptyHint: 'Load sent events, or choose other dates.',
  buildQuery: (parameters) =>
    `SELECT Domain, ${TOTALS} FROM domain_summary WHERE ${buildWeekCondition(parameters)} GROUP BY Domain ORDER BY sent_count DESC, Domain`,
  createCharts: (rows) => createRankingCharts(rows, (row) => row.Domain ?? 'Unknown', 'domain'),
  columns: [
    {
      heading: 'Domain',
      render: ({ Domain: domain }) =>
        domain ? h('a', { href: formatChangedAddress({ report: null, domain }) }, domain) : 'Unknown',
    },
    ...TOTAL_COLUMNS,
  ],
};

const formatJourney = (row) => row.JourneyName ?? 'Unknown journey';

const journeys = {
  title: 'Journeys',
  note: RATE_NOTE,
  emptyHint:
    'Load the data views `_Journey` and `_JourneyActivity`, and sent events that have `TriggererSendDefinitionObjectID`.',
  buildQuery: () =>
    `SELECT JourneyID, max(JourneyName) AS JourneyName, channel, ${TOTALS} FROM journey_summary
    GROUP BY JourneyID, channel ORDER BY sent_count DESC, JourneyID, channel`,
  createCharts: (rows) =>
    createRankingCharts(rows, (row) => formatJourney(row) + (row.channel === 'sms' ? ' (SMS)' : ''), 'journey'),
  columns: [
    {
      heading: 'Journey',
      kind: 'text',
      render: (row) =>
        row.JourneyID
          ? h('a', { href: formatChangedAddress({ journey: row.JourneyID }) }, formatJourney(row))
          : formatJourney(row),
    },
    { heading: 'Channel', render: (row) => row.channel },
    ...TOTAL_COLUMNS,
  ],
};

/** The report of one journey. */
export const activities = {
  ...journeys,
  buildQuery: ({ journey }) =>
    `SELECT JourneyName, VersionNumber, ActivityName, channel, ${TOTALS} FROM journey_summary
    WHERE JourneyID = ${quoteLiteral(journey)}
    GROUP BY JourneyName, VersionNumber, ActivityID, ActivityName, channel ORDER BY sent_count DESC, VersionNumber, ActivityID`,
  createCharts: (rows) =>
    createRankingCharts(
      rows,
      (row) => `v${row.VersionNumber} ${row.ActivityName ?? ''}`,
      `activity of ${formatJourney(rows[0])}`,
    ),
  columns: [
    { ...createNameColumn('Activity', 'ActivityName'), kind: 'text' },
    createCountColumn('Version', 'VersionNumber'),
    { heading: 'Channel', render: (row) => row.channel },
    ...TOTAL_COLUMNS,
  ],
};

const machines = {
  title: 'Machine activity',
  hasPeriod: true,
  note: 'Each event counts in the week in which it occurred. The flags are heuristics, so some are wrong in either direction.',
  emptyHint: 'Load opens or clicks, or choose other dates.',
  buildQuery: (parameters) =>
    `SELECT date_trunc('week', EventDate::DATE)::DATE AS week,
      count(*) FILTER (NOT likely_machine) AS other_opens, count(*) FILTER (likely_machine) AS machine_opens,
      count(*) FILTER (NOT likely_scanner) AS other_clicks, count(*) FILTER (likely_scanner) AS scanner_clicks
    FROM (SELECT EventDate, likely_machine FROM flagged_opens UNION ALL BY NAME SELECT EventDate, likely_scanner FROM flagged_clicks)
    WHERE ${buildDayCondition(parameters)} GROUP BY 1 ORDER BY 1 DESC`,
  createCharts(rows) {
    const { labels, weeks } = fillWeeks(rows);
    const createChart = (title, ...fields) => ({
      title,
      type: 'column',
      labels,
      isStacked: true,
      series: createSeries(weeks, ...fields),
    });
    return [
      createChart('Opens by week', ['Not flagged', 'other_opens'], ['Likely machine', 'machine_opens']),
      createChart('Clicks by week', ['Not flagged', 'other_clicks'], ['Likely scanner', 'scanner_clicks']),
    ];
  },
  columns: [
    WEEK_COLUMN,
    createCountColumn('Likely machine opens', 'machine_opens'),
    createCountColumn('Other opens', 'other_opens'),
    createCountColumn('Likely scanner clicks', 'scanner_clicks'),
    createCountColumn('Other clicks', 'other_clicks'),
  ],
};

export const REPORTS_BY_NAME = new Map(Object.entries({ weeks, journeys, domains, machines }));
