// One file of the queue: its dry run, or the question that must be answered before it can be loaded.

import { ErrorBanner, Spinner } from '../../components/async.js';
import { Banner, Card, Message, Warnings, renderBadge } from '../../components/content.js';
import { Button } from '../../components/forms.js';
import { DataTable, createCountColumn } from '../../components/table.js';
import { h } from '../../dom.js';
import { formatCount, formatDateRange, formatDateTime } from '../../format.js';
import { OptionsForm } from './options.js';
import { confirmTable, getEntryState, removeEntry, setOptions } from './queue.js';

const BADGES_BY_STATE = {
  reading: ['neutral', 'Reading'],
  refused: ['warning', 'Can’t be loaded yet'],
  questioned: ['warning', 'Can’t be loaded yet'],
  skipped: ['neutral', 'Skipped'],
  ready: ['success', 'Ready'],
  loading: ['neutral', 'Loading'],
};

const QUESTIONS_BY_OPTION = {
  zone: 'Which time zone are its times in?',
  table: 'Which table does it belong in?',
  date_order: 'Do its dates have the day or the month first?',
  encoding: 'Which encoding does it have?',
  columns: 'What are its columns? Name them in order, or map those that have other names.',
  map: 'Which of its columns is which?',
  no_quotes: 'Are its quotes ordinary text? If not, the file may be cut off.',
  from: 'Which is the first day for which it has every event?',
  to: 'Which is the last day for which it has every event?',
  allow_near_matches: 'Are these different events from the stored ones?',
};

const COLUMNS = [
  { heading: 'Content', kind: 'text', render: renderFormat },
  { heading: 'Table', render: (part) => h('strong', part.table) },
  { heading: 'Read in zone', render: (part) => part.zone.replace(/^Z$/, 'UTC') },
  {
    heading: 'Events, in the history’s zone',
    render: (part) =>
      part.first && [h('p', `from ${formatDateTime(part.first)}`), h('p', `to ${formatDateTime(part.last)}`)],
  },
  createCountColumn('Rows', 'rows'),
  createCountColumn('Rejected', 'rejected'),
];

/** `otherEntries` are the rest of the queue. */
export function FileCard({ entry, otherEntries }) {
  const { id, file, options, error, dryRun } = entry;
  const state = getEntryState(entry);
  const askedOption = state === 'questioned' ? 'table' : error?.body?.option;
  const zonelessEntries = otherEntries.filter((other) => other.error?.body?.option === 'zone' && !other.options.zone);
  const copyZone = () =>
    zonelessEntries.forEach((other) => setOptions(other.id, { ...other.options, zone: options.zone }));
  const actions = [
    renderBadge(...BADGES_BY_STATE[state]),
    h(Button, { label: `Remove ${file.name}`, isDisabled: entry.isLoading, onClick: () => removeEntry(id) }, 'Remove'),
  ];
  return h(
    Card,
    { title: file.name, actions },
    state === 'reading' && h(Spinner, { text: 'Reading the file…' }),
    error && renderRefusal(entry),
    state === 'questioned' && renderNameConflict(entry),
    dryRun && renderDryRun(entry, state),
    options.zone &&
      zonelessEntries.length > 0 &&
      h(
        'p',
        h(
          Button,
          { onClick: copyZone },
          `Use ${options.zone} for the ${formatCount(zonelessEntries.length, 'other file')} without a zone`,
        ),
      ),
    h(OptionsForm, { entry, askedOption, askCause: error ?? dryRun }),
  );
}

function renderRefusal({ id, options, error }) {
  const question = QUESTIONS_BY_OPTION[error.body?.option];
  return question
    ? h(Banner, { variant: 'warning', title: question }, h(Message, { text: error.body.reason ?? error.message }))
    : h(ErrorBanner, { error, onRetry: () => setOptions(id, options) });
}

function renderNameConflict({ id, dryRun }) {
  const conflicts = dryRun.data.name_conflicts;
  return h(
    Banner,
    { variant: 'warning', title: `Are these rows really ${conflicts[0].table}?` },
    conflicts.map(({ file, table, named_tables: namedTables }) =>
      h('p', `${file} is named for ${namedTables.join(' and ')}, but you chose the table ${table}.`),
    ),
    h('p', h(Button, { onClick: () => confirmTable(id) }, `Yes, they are ${conflicts[0].table}`)),
  );
}

function renderDryRun({ options, dryRun: { data, notices } }, state) {
  const skippedNotes = data.ignored.map(({ file, reason, rows }) =>
    h(
      'p.muted',
      rows ? `Skipped ${formatCount(rows, 'row')} of ${file}: each ${reason}` : `Skipped ${file}: it ${reason}`,
    ),
  );
  if (state === 'skipped') {
    return [
      h(
        'p',
        data.already_loaded.length > 0
          ? 'This file has been loaded already, with the same options.'
          : 'This file has no rows to load.',
      ),
      skippedNotes,
    ];
  }
  return [
    h(DataTable, { label: 'Dry run', rows: data.files, columns: COLUMNS }),
    options.from && h('p', `You declare that it has every event of ${formatDateRange(options.from, options.to)}.`),
    skippedNotes,
    state !== 'questioned' && h(Warnings, { notices }),
  ];
}

function renderFormat(part) {
  return [
    h('p', part.file),
    h('p.muted', [part.form, part.date_order].filter(Boolean).join(' · ')),
    part.ignored_columns.length > 0 && h('p.muted', `Ignored columns: ${part.ignored_columns.join(', ')}`),
    part.first_rejection &&
      h(
        'p.error',
        `First rejected: ${part.first_rejection}`,
        part.first_rejected_value && ` (${part.first_rejected_value})`,
      ),
  ];
}
