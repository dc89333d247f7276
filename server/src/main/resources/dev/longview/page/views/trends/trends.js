import { formatAddress, formatChangedAddress } from '../../address.js';
import { fetchResult } from '../../api.js';
import { Async } from '../../components/async.js';
import { Chart } from '../../components/chart.js';
import { Card, EmptyState, QueryWarnings, Tabs } from '../../components/content.js';
import { DownloadFooter } from '../../components/download.js';
import { AddressForm, DateField } from '../../components/forms.js';
import { DataTable } from '../../components/table.js';
import { h } from '../../dom.js';
import { formatCount } from '../../format.js';
import { REPORTS_BY_NAME, activities } from './reports.js';

const MAX_ROWS = 530;

export default {
  title: 'Trends',
  description: 'Volumes and rates by week, journey and recipient domain.',

  Component({ parameters }) {
    const name = REPORTS_BY_NAME.has(parameters.report) ? parameters.report : 'weeks';
    const report = name === 'journeys' && parameters.journey ? activities : REPORTS_BY_NAME.get(name);
    const { from, to, domain } = parameters;
    const tabs = [...REPORTS_BY_NAME].map(([tabName, { title }]) => [
      formatAddress('trends', { report: tabName, from, to }),
      title,
      tabName === name,
    ]);
    const query = report.buildQuery(parameters);
    const load = async () => ({ report, ...(await fetchResult('sql', { limit: MAX_ROWS }, query)) });
    return [
      h(Tabs, { tabs }),
      report.hasPeriod &&
        h(
          Card,
          h(
            AddressForm,
            { parameters, defaults: { from: '', to: '' } },
            h(DateField, { label: 'From', name: 'from' }),
            h(DateField, { label: 'Until', name: 'to' }),
            name === 'weeks' &&
              domain &&
              h(
                'p.links',
                h('strong', `Only ${domain}`),
                h('a', { href: formatChangedAddress({ domain: null }) }, 'Show all domains'),
              ),
          ),
        ),
      h(Async, { input: query, load, render: (result) => renderReport(result, query) }),
    ];
  },
};

/** While the next report loads, `result` is the previous one, and `currentQuery` is already that of the form. */
function renderReport({ report, data: rows, notices, truncated }, currentQuery) {
  if (rows.length === 0) {
    return [
      h(QueryWarnings, { notices }),
      h(Card, h(EmptyState, { title: 'There is nothing to show', hint: report.emptyHint })),
    ];
  }
  const note = truncated ? `The first ${MAX_ROWS} rows. A download has all of them.` : formatCount(rows.length, 'row');
  return [
    h(QueryWarnings, { notices }),
    h(
      Card,
      h(
        'div.figures',
        report.createCharts(rows).map((chart) => h(Chart, { key: chart.title, ...chart })),
      ),
      h('p.muted', report.note),
    ),
    h(
      Card,
      h(DataTable, { label: report.title, rows, columns: report.columns }),
      h(DownloadFooter, {
        note,
        fileName: report.title.toLowerCase().replace(' ', '-'),
        request: ['sql', {}, currentQuery],
      }),
    ),
  ];
}
