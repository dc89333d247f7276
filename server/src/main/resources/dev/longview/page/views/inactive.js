import { changeParameters } from '../address.js';
import { fetchResult } from '../api.js';
import { Async, ErrorBanner } from '../components/async.js';
import { Card, EmptyState, Message, Warnings, renderBadge } from '../components/content.js';
import { DownloadFooter } from '../components/download.js';
import { AddressForm, Button, Checkbox, DateField, Field } from '../components/forms.js';
import { DataTable, createCountColumn } from '../components/table.js';
import { h } from '../dom.js';
import { formatCount, formatDate } from '../format.js';
import { PersonLink } from './person/person.js';

const MAX_ROWS = 100;
const DEFAULTS = {
  months: 12,
  at: '',
  min_sends: 0,
  business_unit: '',
  human_only: false,
  clicks_only: false,
  mailable: false,
};

const createDateColumn = (heading, fieldName) => ({
  heading,
  render: (row) => formatDate(row[fieldName]) || h('span.muted', 'none'),
});

const COLUMNS = [
  { heading: 'Subscriber', render: (row) => h(PersonLink, { personKey: row.SubscriberKey }) },
  createCountColumn('Sends in window', 'SendsInWindow'),
  createDateColumn('Last send', 'LastSend'),
  createDateColumn('Last open', 'LastOpen'),
  createDateColumn('Last click', 'LastClick'),
  {
    heading: 'Flags',
    render: (row) => ['Unsubscribed', 'Bounced', 'Complained'].map((flag) => row[flag] && renderBadge('warning', flag)),
  },
];

export default {
  title: 'Inactive',
  description:
    'Subscribers with no open or click in a period. The query fails if the history does not cover that period.',

  Component({ parameters }) {
    const request = Object.fromEntries(
      [...Object.keys(DEFAULTS), 'allow_gaps'].map((name) => [name, parameters[name]]),
    );
    const renderError = (error) =>
      error.body?.option === 'allow_gaps' &&
      h(
        ErrorBanner,
        { error },
        h(
          'p',
          'Choose a period without these days, or resolve them under ',
          h('a', { href: '#coverage' }, 'Coverage'),
          '. If you run it anyway, people who were active only on those days are listed as inactive.',
        ),
        h('p', h(Button, { onClick: () => changeParameters({ allow_gaps: true }) }, 'Run despite gaps')),
      );
    return [
      h(
        Card,
        h(
          AddressForm,
          { parameters, defaults: DEFAULTS, resetParameters: ['allow_gaps'] },
          h(Field, { label: 'Months', name: 'months', type: 'number', min: 1, max: 999, required: true }),
          h(DateField, { label: 'Before (default: now)', name: 'at' }),
          h(Field, { label: 'Sent at least', name: 'min_sends', type: 'number', min: 0, max: 999 }),
          h(Field, { label: 'Business unit (default: all)', name: 'business_unit', type: 'number', min: 0 }),
          h(Checkbox, { label: 'Ignore likely machine opens and scanner clicks', name: 'human_only' }),
          h(Checkbox, { label: 'Ignore all opens', name: 'clicks_only' }),
          h(Checkbox, { label: 'Mailable only', name: 'mailable' }),
        ),
      ),
      h(Async, {
        input: request,
        load: () => fetchResult('inactive', { ...request, limit: MAX_ROWS }),
        render: (result) => renderSegment(result, request),
        renderError,
      }),
    ];
  },
};

function renderSegment({ data: rows, notices, truncated }, request) {
  const [headline, ...details] = notices.filter((notice) => notice.level === 'NOTE').map((notice) => notice.text);
  const note = truncated
    ? `The first ${MAX_ROWS}. A download has all of them.`
    : formatCount(rows.length, 'subscriber');
  return [
    h(Warnings, { notices, title: 'The result may be incomplete' }),
    h(
      Card,
      h('div', h('p.headline', headline), h('div.muted', h(Message, { text: details.join('\n') }))),
      rows.length === 0
        ? h(EmptyState, {
            title: 'No subscriber is inactive',
            hint: 'Try fewer months, or ignore machine opens, which mail privacy causes.',
          })
        : [
            h(DownloadFooter, { note, fileName: 'inactive', request: ['inactive', request] }),
            h(DataTable, { label: 'Inactive subscribers', rows, columns: COLUMNS }),
          ],
    ),
  ];
}
