import { formatAddress } from '../../address.js';
import { ErrorBanner } from '../../components/async.js';
import { Banner, Card, EmptyState, Facts, Footer, Warnings } from '../../components/content.js';
import { Button } from '../../components/forms.js';
import { h, useState } from '../../dom.js';
import { formatCount, formatMegabytes, formatNumber } from '../../format.js';
import { getCaller, hasRole } from '../../session.js';
import { FileCard } from './file-card.js';
import { addFiles, getEntryState, loadReadyEntries, queueStore } from './queue.js';

const LABELS_BY_COUNT = {
  read: 'Read',
  inserted: 'New',
  updated: 'Updated',
  duplicate: 'Duplicate',
  expired: 'Expired',
  erased: 'Erased',
  rejected: 'Rejected',
};

export default {
  title: 'Upload',
  description:
    'Each file is read in a dry run first. The files are then loaded together, as one load that can be undone.',

  Component() {
    const { entries, outcomes } = queueStore.useValue();
    const [firstOutcomeId] = useState(outcomes[0]?.id);
    if (!hasRole('write')) {
      return h(
        Card,
        h(EmptyState, { title: 'Your token is read-only', hint: 'Uploading needs a token with the `write` role.' }),
      );
    }
    const renderOutcome = (outcome, index) =>
      h(Outcome, { key: outcome.id, ...outcome, takesFocus: index === 0 && outcome.id !== firstOutcomeId });
    return [
      h(Card, h(DropZone)),
      entries.map((entry) =>
        h(FileCard, { key: entry.id, entry, otherEntries: entries.filter((other) => other !== entry) }),
      ),
      entries.length > 0 && h(LoadBar, { entries, hasFailed: outcomes[0]?.error?.isRetriable }),
      outcomes.map(renderOutcome),
    ];
  },
};

function DropZone() {
  const [isDragging, setDragging] = useState(false);
  const onChange = ({ target }) => {
    addFiles([...target.files]);
    target.value = '';
  };
  const onDrop = (event) => {
    setDragging(false);
    addFiles([...event.dataTransfer.files]);
  };
  return h(
    'label.drop-zone',
    {
      class: isDragging && 'drag-over',
      onDragOver: () => setDragging(true),
      onDragLeave: () => setDragging(false),
      onDrop,
    },
    h('input', { type: 'file', multiple: true, onChange }),
    h('strong', 'Drop files here, or choose them'),
    h(
      'span.muted',
      `Tracking Extracts and data view exports: CSV, Excel, zip, gzip, JSON Lines or Parquet, up to ${formatMegabytes(getCaller()['largest_upload'])} in one load`,
    ),
  );
}

function LoadBar({ entries, hasFailed }) {
  const countEntries = (...states) => entries.filter((entry) => states.includes(getEntryState(entry))).length;
  const [readyCount, loadingCount, readingCount] = [
    countEntries('ready'),
    countEntries('loading'),
    countEntries('reading'),
  ];
  const blockedCount = countEntries('refused', 'questioned');
  const describeState = () => {
    if (loadingCount > 0) return `Loading ${formatCount(loadingCount, 'file')}…`;
    if (readingCount > 0) return `Reading ${formatCount(readingCount, 'file')}…`;
    if (blockedCount > 0) return `${formatCount(blockedCount, 'file')} can’t be loaded yet, and would be left out.`;
    return readyCount > 0
      ? `The dry run found ${formatCount(readyCount, 'file')} ready to load.`
      : 'There is nothing new to load.';
  };
  const getLabel = () => {
    if (hasFailed) return 'Try the load again';
    if (entries.length === 1) return 'Load this file';
    return blockedCount > 0 && readyCount > 0 ? `Load ${formatCount(readyCount, 'ready file')}` : 'Load all';
  };
  const buttonProps = {
    variant: 'primary',
    isBusy: loadingCount > 0,
    isDisabled: readyCount === 0 || readingCount > 0,
    onClick: loadReadyEntries,
  };
  return h(
    'div.card.load-bar',
    h(Footer, { note: h('span', { role: 'status' }, describeState()) }, h(Button, buttonProps, getLabel())),
  );
}

function Outcome({ fileNames, result, error, takesFocus }) {
  if (error) {
    const consequence = error.isRetriable
      ? 'Some rows may have been stored. Loading the files again is safe, because no row is stored twice. If a file has changed on disk, remove it and choose it again.'
      : 'No file was loaded. Change the files’ options, or remove a file.';
    return h(ErrorBanner, { error, takesFocus }, h('p', consequence));
  }
  const load = result.data;
  const hasChanges = load.inserted + load.updated > 0;
  const title = hasChanges
    ? `Loaded ${formatCount(fileNames.length - load.already_loaded.length, 'file')} as load ${load.load}`
    : 'No row was added or changed';
  const variant = hasChanges ? 'success' : 'neutral';
  return [
    h(
      Banner,
      { variant: load.rejected > 0 ? 'warning' : variant, title, takesFocus },
      h('p', fileNames.join(', ')),
      load.already_loaded.length > 0 && h('p', `Skipped as already loaded: ${load.already_loaded.join(', ')}`),
      h(Facts, { items: Object.entries(LABELS_BY_COUNT).map(([name, label]) => [label, formatNumber(load[name])]) }),
      h(
        'p.links',
        load.rejected > 0 &&
          h(
            'a',
            { href: formatAddress('loads', { rejects: load.load }) },
            `See the ${formatCount(load.rejected, 'rejected row')}`,
          ),
        hasChanges && h('a', { href: formatAddress('loads', { undo: load.load }) }, 'Undo this load'),
      ),
    ),
    h(Warnings, { notices: result.notices }),
  ];
}
