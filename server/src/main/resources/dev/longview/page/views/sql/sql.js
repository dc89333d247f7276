import { changeParameters } from '../../address.js';
import { fetchData, fetchResult } from '../../api.js';
import { Async } from '../../components/async.js';
import { Banner, Card, EmptyState, QueryWarnings } from '../../components/content.js';
import { DownloadFooter } from '../../components/download.js';
import { Button, Checkbox, Form, Select, SubmitButton } from '../../components/forms.js';
import { RawTable } from '../../components/table.js';
import { h, useLayoutEffect, useRef, useState } from '../../dom.js';
import { formatCount, formatDateTime } from '../../format.js';
import { hasRole } from '../../session.js';
import { SchemaBrowser } from './schema.js';

const MAX_ROWS = 500;
/** A query may name a person, so it is not in the address. Signing out clears sessionStorage. */
const DRAFT_STORAGE_KEY = 'longview-query';
const EXAMPLE_QUERIES = {
  'Events by month':
    "SELECT strftime(EventDate, '%Y-%m') AS month, event, count(*) AS events\nFROM engagement\nGROUP BY ALL\nORDER BY month DESC, events DESC",
  'Most clicked links':
    'SELECT URL, count(DISTINCT SubscriberID) AS people, count(*) AS clicks\nFROM flagged_clicks\nWHERE NOT likely_scanner\nGROUP BY URL\nORDER BY people DESC, URL\nLIMIT 20',
};

export default {
  title: 'SQL',
  description: 'Run a read-only query, in DuckDB’s SQL dialect.',

  Component: ({ parameters }) =>
    h(Async, {
      load: () => fetchData('versions'),
      render: (versions) => h(Workbench, { versions, version: parameters.version ?? '' }),
    }),
};

function Workbench({ versions, version }) {
  const editorRef = useRef();
  const [draft, setDraft] = useState(sessionStorage.getItem(DRAFT_STORAGE_KEY) ?? Object.values(EXAMPLE_QUERIES)[0]);
  const [reveal, setReveal] = useState(false);
  const [submitted, setSubmitted] = useState(null);
  const updateDraft = (query) => {
    sessionStorage.setItem(DRAFT_STORAGE_KEY, query);
    setDraft(query);
  };
  const runQuery = (query) =>
    setSubmitted({ query, options: { version, reveal }, runCount: (submitted?.runCount ?? 0) + 1 });
  const insertText = (text) => {
    const editor = editorRef.current;
    editor.setRangeText(text, editor.selectionStart, editor.selectionEnd, 'end');
    editor.focus();
    updateDraft(editor.value);
  };
  const onKeyDown = (event) =>
    event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const onChange = (values) => {
    setReveal(values.reveal ?? false);
    if (values.version !== version) changeParameters({ version: values.version });
  };
  const renderExample = ([name, query]) =>
    h(
      Button,
      {
        variant: 'link',
        onClick() {
          updateDraft(query);
          runQuery(query);
        },
      },
      name,
    );
  const versionOptions = versions.map((entry) => [
    String(entry.version),
    `Version ${entry.version}, ${formatDateTime(entry.created_at)}`,
  ]);
  const isVersionListed = !version || versionOptions.some(([value]) => value === version);
  const isOutdated =
    submitted &&
    (submitted.query !== draft || submitted.options.version !== version || submitted.options.reveal !== reveal);
  return h(
    'div.workbench',
    h(
      Card,
      h(
        Form,
        { values: { version }, onChange, onSubmit: () => runQuery(draft) },
        h('textarea', {
          ref: editorRef,
          value: draft,
          rows: 10,
          required: true,
          spellcheck: false,
          'aria-label': 'Query',
          onKeyDown,
          onInput: ({ target }) => updateDraft(target.value),
        }),
        h(Select, {
          label: 'Version',
          name: 'version',
          options: [
            ['', 'All committed rows'],
            ...versionOptions,
            ...(isVersionListed ? [] : [[version, `Version ${version}`]]),
          ],
        }),
        hasRole('reveal') && h(Checkbox, { label: 'Reveal secure columns (audited)', name: 'reveal' }),
        h(SubmitButton, 'Run'),
        h(
          'p.examples',
          h('span.muted', 'Ctrl+Enter runs it. Try:'),
          Object.entries(EXAMPLE_QUERIES).map(renderExample),
        ),
      ),
    ),
    submitted &&
      h(Async, {
        key: submitted.runCount,
        load: () => fetchResult('sql', { ...submitted.options, limit: MAX_ROWS }, submitted.query),
        render: (result) => renderResult(result, submitted, isOutdated),
        renderError: (error) => error.status === 400 && h(QueryError, { error, query: submitted.query, editorRef }),
        loadingText: 'Running…',
      }),
    h(SchemaBrowser, { onInsert: insertText }),
  );
}

function renderResult({ data: rows, notices, truncated }, { query, options }, isOutdated) {
  const note = truncated ? `The first ${MAX_ROWS} rows. A download has all of them.` : formatCount(rows.length, 'row');
  return [
    h(QueryWarnings, { notices }),
    h(
      Card,
      rows.length === 0
        ? h(EmptyState, { title: 'No rows', hint: 'The query ran, and returned an empty result.' })
        : [
            h(RawTable, { label: 'Result', rows }),
            isOutdated
              ? h('p.muted', 'The query or its options have changed. Run it again to download its result.')
              : h(DownloadFooter, { note, fileName: 'result', request: ['sql', options, query] }),
          ],
    ),
  ];
}

/** Quotes the line of the error, and selects the word at its position in the editor. */
function QueryError({ error, query, editorRef }) {
  const { position } = error.body;
  const lines = query.split('\n');
  const line = (position && lines[position.line - 1]) ?? '';
  const start = position ? position.column - 1 : 0;
  const word = line.slice(start).match(/^(\w+|\S?)/)[0];
  useLayoutEffect(() => {
    if (!position || editorRef.current.value !== query) return;
    const index = lines.slice(0, position.line - 1).reduce((sum, text) => sum + text.length + 1, start);
    editorRef.current.focus();
    editorRef.current.setSelectionRange(index, index + word.length);
  }, []);
  return h(
    Banner,
    { variant: 'danger', title: 'The query was refused' },
    h('pre', error.message),
    position && h('pre', line.slice(0, start), h('mark', word || ' '), line.slice(start + word.length)),
  );
}
