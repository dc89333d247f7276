import { changeParameters, formatChangedAddress } from '../../address.js';
import { fetchData } from '../../api.js';
import { Async } from '../../components/async.js';
import {
  Banner,
  Card,
  EmptyState,
  Footer,
  Message,
  UploadLink,
  Warnings,
  renderBadge,
} from '../../components/content.js';
import { Button } from '../../components/forms.js';
import { DataTable, PageButtons, createCountColumn, formatPageRange, getPageOffset } from '../../components/table.js';
import { h, useState } from '../../dom.js';
import { capitalizeText, formatCount, formatDateTime, formatNumber } from '../../format.js';
import { hasRole } from '../../session.js';
import { Rejects } from './rejects.js';
import { UndoDialog } from './undo.js';

const PAGE_SIZE = 50;
const VARIANTS_BY_OUTCOME = { succeeded: 'success', running: 'warning', refused: 'danger', failed: 'danger' };
const UNDOABLE_OUTCOMES = ['succeeded', 'failed', 'partial'];
const FINAL_COMMANDS = ['undo', 'erase', 'purge', 'restore', 'refresh'];

export default {
  title: 'Loads',
  description: 'Every change to the history, newest first, with its row counts by outcome.',

  Component({ parameters }) {
    if (parameters.rejects) return h(Rejects, { loadId: parameters.rejects === 'all' ? null : parameters.rejects });
    return h(Async, {
      load: () => fetchData('loads'),
      render: (loads, { reload }) => h(Loads, { loads, parameters, reload }),
    });
  },
};

function Loads({ loads, parameters, reload }) {
  const [undone, setUndone] = useState(null);
  if (loads.length === 0) {
    const hint = 'Each upload, watched file and pull will be listed here.';
    return h(Card, h(EmptyState, { title: 'Nothing has been loaded', hint }, h(UploadLink)));
  }
  const offset = getPageOffset(parameters, PAGE_SIZE);
  const rows = loads.toReversed().slice(offset, offset + PAGE_SIZE);
  const undoTarget = loads.find((load) => String(load.load) === parameters.undo);
  const closeDialog = () => changeParameters({ undo: null }, { replace: true });
  const onUndone = (notices) => {
    closeDialog();
    setUndone({ loadId: undoTarget.load, notices });
    reload();
  };
  return [
    undone &&
      h(Banner, { key: undone.loadId, variant: 'success', title: `Load ${undone.loadId} is undone`, takesFocus: true }),
    undone &&
      h(Warnings, { notices: undone.notices }, h('p', h('a', { href: '#coverage' }, 'See the gaps under Coverage'))),
    h(
      Card,
      h(DataTable, { label: 'Loads', rows, columns: createColumns() }),
      h(
        Footer,
        { note: formatPageRange(offset, rows.length, formatCount(loads.length, 'load')) },
        h(PageButtons, { offset, pageSize: PAGE_SIZE, totalCount: loads.length }),
        h('a.button', { href: formatChangedAddress({ rejects: 'all' }) }, 'All rejected rows'),
      ),
    ),
    undoTarget && h(UndoDialog, { key: `undo ${undoTarget.load}`, load: undoTarget, onClose: closeDialog, onUndone }),
  ];
}

function createColumns() {
  const renderRejectedCount = ({ load, rejected }) =>
    rejected === 0
      ? h('span.muted', '0')
      : h(
          'a',
          {
            href: formatChangedAddress({ rejects: load }),
            'aria-label': `Show the ${formatCount(rejected, 'rejected row')} of load ${load}`,
          },
          formatNumber(rejected),
        );
  const renderUndoButton = ({ load, outcome, command }) =>
    UNDOABLE_OUTCOMES.includes(outcome) &&
    !FINAL_COMMANDS.includes(command) &&
    h(Button, { label: `Undo load ${load}`, onClick: () => changeParameters({ undo: load }) }, 'Undo');
  return [
    { heading: 'Load', kind: 'text', render: renderOperation },
    { heading: 'Started', render: (load) => formatDateTime(load.started_at) },
    {
      heading: 'Outcome',
      render: (load) => renderBadge(VARIANTS_BY_OUTCOME[load.outcome] ?? 'neutral', capitalizeText(load.outcome)),
    },
    createCountColumn('Read', 'read'),
    createCountColumn('New', 'inserted'),
    createCountColumn('Updated', 'updated'),
    createCountColumn('Duplicate', 'duplicate'),
    { heading: 'Rejected', kind: 'number', render: renderRejectedCount },
    hasRole('write') && { heading: 'Undo', kind: 'action', render: renderUndoButton },
  ];
}

function renderOperation(load) {
  const fileNames = load.sources.map((source) => source.split('/').at(-1));
  const removalOutcomes = ['expired', 'erased', 'deleted'].filter((outcome) => load[outcome] > 0);
  const details = [
    load.command,
    load.version && `version ${load.version}`,
    ...removalOutcomes.map((outcome) => `${formatNumber(load[outcome])} ${outcome}`),
  ];
  return [
    h(
      'p',
      { title: load.sources.join('\n') },
      h('strong', `Load ${load.load}`),
      ' ',
      fileNames[0],
      fileNames.length > 1 && ` and ${fileNames.length - 1} more`,
    ),
    h('p.muted', details.filter(Boolean).join(' · ')),
    load.error && h('div.error', h(Message, { text: load.error })),
  ];
}
