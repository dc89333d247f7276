import { fetchResult } from '../api.js';
import { Async } from '../components/async.js';
import { Card, EmptyState, QueryWarnings } from '../components/content.js';
import { DownloadFooter } from '../components/download.js';
import { AddressForm, Checkbox, DateField, Field } from '../components/forms.js';
import { DataTable, PageButtons, createCountColumn, formatPageRange, getPageOffset } from '../components/table.js';
import { h } from '../dom.js';
import { formatCount, formatDate, formatNumber, formatPercent } from '../format.js';
import { joinConditions, quoteLiteral } from '../sql.js';

const PAGE_SIZE = 50;
const DEFAULTS = { search: '', from: '', to: '', without_scanners: false };

export default {
  title: 'Send results',
  description: 'The results of each send. A rate is the share of the delivered emails that were opened or clicked.',

  Component({ parameters }) {
    const suffix = parameters.without_scanners === 'true' ? '_without_scanners' : '';
    const sortExpressions = {
      name: 'lower(EmailName)',
      date: 'last_send',
      sent: 'sent',
      opened: 'opens_per_delivered',
      clicked: `clicks_per_delivered${suffix}`,
      bounces: 'bounces',
      unsubscribes: 'unsubscribes',
      complaints: 'complaints',
    };
    const sort = {
      key: Object.hasOwn(sortExpressions, parameters.sort) ? parameters.sort : 'date',
      isAscending: parameters.order === 'asc',
    };
    const clauses = `FROM send_summary WHERE ${buildCondition(parameters)}
      ORDER BY ${sortExpressions[sort.key]} ${sort.isAscending ? 'ASC' : 'DESC'} NULLS LAST, JobID DESC`;
    const offset = getPageOffset(parameters, PAGE_SIZE);
    const pageQuery = `SELECT *, count(*) OVER () AS total_count ${clauses} LIMIT ${PAGE_SIZE} OFFSET ${offset}`;
    const downloadQuery = suffix
      ? `SELECT * EXCLUDE (unique_clicks, clicks_per_delivered, clicks_per_open) ${clauses}`
      : clauses;
    const renderSends = ({ data: rows, notices }) => [
      h(QueryWarnings, { notices }),
      h(
        Card,
        rows.length === 0
          ? renderEmptyState(parameters)
          : [
              h(DataTable, { label: 'Send results', rows, columns: createColumns(rows, suffix), sort }),
              rows.some((row) => row.missing_sends > 0) &&
                h('p.muted', 'A send has no rates if the history has responses to emails whose sent events it lacks.'),
              h(
                DownloadFooter,
                {
                  note: formatPageRange(offset, rows.length, formatCount(rows[0].total_count, 'send')),
                  fileName: 'send-results',
                  request: ['sql', {}, downloadQuery],
                },
                h(PageButtons, { offset, pageSize: PAGE_SIZE, totalCount: rows[0].total_count }),
              ),
            ],
      ),
    ];
    return [
      h(
        Card,
        h(
          AddressForm,
          { parameters, defaults: DEFAULTS, resetParameters: ['page'] },
          h(Field, { label: 'Email name, subject or JobID', name: 'search', type: 'search', size: 28 }),
          h(DateField, { label: 'Sent from', name: 'from' }),
          h(DateField, { label: 'Sent until', name: 'to' }),
          h(Checkbox, { label: 'Exclude likely scanner clicks', name: 'without_scanners' }),
        ),
      ),
      h(Async, { input: pageQuery, load: () => fetchResult('sql', {}, pageQuery), render: renderSends }),
    ];
  },
};

/** A job matches a period if its sends overlap it, since a triggered send can last for months. */
function buildCondition({ search, from, to }) {
  const text = quoteLiteral(search?.trim());
  return joinConditions(
    search &&
      `(contains(lower(EmailName), lower(${text})) OR contains(lower(EmailSubject), lower(${text})) OR JobID::VARCHAR = ${text})`,
    from && `last_send::DATE >= ${quoteLiteral(from)}::DATE`,
    to && `first_send::DATE <= ${quoteLiteral(to)}::DATE`,
  );
}

function renderEmptyState({ search, from, to, page }) {
  return search || from || to || page
    ? h(
        EmptyState,
        { title: 'No send matches', hint: 'Change the search or the dates.' },
        h('a.button', { href: '#sends' }, 'Show all sends'),
      )
    : h(EmptyState, {
        title: 'There are no sends yet',
        hint: 'Load sent events to see their results, and the jobs table to see their names.',
      });
}

function createColumns(sends, suffix) {
  const createRateColumn = (heading, sortKey, rateField, countField) => {
    const maxRate = Math.max(...sends.map((send) => send[rateField]));
    const render = (send) => [
      h(
        'span.rate',
        formatPercent(send[rateField]),
        h('i', h('b', { style: { width: `${(100 * send[rateField]) / maxRate || 0}%` } })),
      ),
      h('p.muted', formatCount(send[countField], 'email')),
    ];
    return { heading, sortKey, kind: 'number', render };
  };
  const renderEmail = (send) => [
    h('p', h('strong', send.EmailName ?? `Job ${send.JobID}`)),
    h('p.muted', send.EmailSubject),
  ];
  return [
    { heading: 'Email', sortKey: 'name', kind: 'text', render: renderEmail },
    { heading: 'Last sent', sortKey: 'date', render: (send) => formatDate(send.last_send) },
    { heading: 'Emails sent', sortKey: 'sent', kind: 'number', render: (send) => formatNumber(send.sent) },
    createRateColumn('Opened', 'opened', 'opens_per_delivered', 'unique_opens'),
    createRateColumn('Clicked', 'clicked', `clicks_per_delivered${suffix}`, `unique_clicks${suffix}`),
    ...['Bounces', 'Unsubscribes', 'Complaints'].map((heading) => ({
      ...createCountColumn(heading, heading.toLowerCase()),
      sortKey: heading.toLowerCase(),
    })),
  ];
}
