// The calendar heat map and the bar chart of a table's events per day. Each entry is {day, events, state}.

import { h, useRef, useState } from '../dom.js';
import { formatCount, formatDate, formatMonth, formatNumber, getWeekdayIndex } from '../format.js';

const DESCRIPTIONS_BY_STATE = {
  declared: 'no events; a load declared the day complete',
  accepted: 'no events; accepted as empty',
  quiet: 'no events; plausible for this table',
  gap: 'missing',
  partial: 'some events are missing',
  outside: 'not loaded',
};
const SHADE_COUNT = 4;

const getDisplayState = (entry) => (entry.state === 'gap' && entry.events > 0 ? 'partial' : entry.state);

function describeEntry(entry) {
  const description = DESCRIPTIONS_BY_STATE[getDisplayState(entry)] ?? formatCount(entry.events, 'event');
  return `${formatDate(entry.day)}: ${description}${entry.accepted_by ? ` by ${entry.accepted_by}` : ''}`;
}

const formatMonthLabel = (iso) => (iso.slice(5, 7) === '01' ? iso.slice(0, 4) : formatMonth(iso));

const getMaxEventCount = (entries) => Math.max(1, ...entries.map((entry) => entry.events));

/** A grid with a cell for each day and a column for each week. */
export function Calendar({ label, entries }) {
  const maxEventCount = getMaxEventCount(entries);
  const firstWeekdayIndex = getWeekdayIndex(entries[0].day);
  const getColumn = (index) => String(Math.floor((index + firstWeekdayIndex) / 7) + 1);
  const cells = entries.map((entry, index) =>
    h(`i.day.${getDisplayState(entry)}`, {
      'data-index': index,
      'data-shade': entry.state === 'events' ? Math.ceil(SHADE_COUNT * Math.sqrt(entry.events / maxEventCount)) : null,
      style: { gridColumn: getColumn(index), gridRow: String(getWeekdayIndex(entry.day) + 2) },
    }),
  );
  const monthLabels = entries.map(
    (entry, index) =>
      entry.day.endsWith('-01') && h('span', { style: { gridColumn: getColumn(index) } }, formatMonthLabel(entry.day)),
  );
  return h(DaySelector, { label, entries, horizontalStep: 7, verticalStep: 1 }, h('div.calendar', monthLabels, cells));
}

/** A chart with a bar for each day. A missing day is highlighted over the chart's full height. */
export function DailyBars({ label, entries }) {
  const axisMax = roundUpAxisMax(getMaxEventCount(entries));
  const cells = entries.map((entry, index) =>
    h(
      `i.bar.${entry.state}`,
      { 'data-index': index },
      h('b', { style: { height: `${(100 * entry.events) / axisMax}%` } }),
      entry.day.endsWith('-01') && h('span', formatMonthLabel(entry.day)),
    ),
  );
  const axis = h(
    'div.axis',
    [axisMax, axisMax / 2, 0].map((value) => h('span', formatNumber(value))),
  );
  return h(
    DaySelector,
    { label, entries, horizontalStep: 1, verticalStep: 7 },
    h('div.chart', axis, h('div.bars', cells)),
  );
}

export function Legend() {
  const renderSwatch = (state, shade) => h(`i.day.${state}`, { 'data-shade': shade });
  return h(
    'ul.legend',
    h(
      'li',
      [1, 2, 3, 4].map((shade) => renderSwatch('events', shade)),
      'Events, few to many',
    ),
    h('li', renderSwatch('quiet'), 'Quiet'),
    h('li', renderSwatch('declared'), 'Confirmed empty'),
    h('li', renderSwatch('partial'), 'Partly missing'),
    h('li', renderSwatch('gap'), 'Missing'),
    h('li', renderSwatch('outside'), 'Not loaded'),
  );
}

/** Lets the pointer or the arrow keys select a cell of `children`, whose entry a tooltip describes. */
function DaySelector({ label, entries, horizontalStep, verticalStep, children }) {
  const viewportRef = useRef();
  const [selectedIndex, setSelectedIndex] = useState(null);
  const stepsByKey = {
    ArrowLeft: -horizontalStep,
    ArrowRight: horizontalStep,
    ArrowUp: -verticalStep,
    ArrowDown: verticalStep,
    Home: -Infinity,
    End: Infinity,
  };
  // The attribute is set directly, so that a selection does not render hundreds of cells again.
  const selectCell = (index) => {
    const cell = viewportRef.current.querySelector(`[data-index="${index}"]`);
    viewportRef.current.querySelector('[data-selected]')?.removeAttribute('data-selected');
    cell?.setAttribute('data-selected', '');
    setSelectedIndex(index);
    return cell;
  };
  const onKeyDown = (event) => {
    if (!(event.key in stepsByKey)) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(entries.length - 1, selectedIndex + stepsByKey[event.key]));
    selectCell(index).scrollIntoView({ block: 'nearest', inline: 'nearest' });
  };
  const onPointerOver = ({ target }) => {
    const cell = target.closest('[data-index]');
    if (cell) selectCell(Number(cell.dataset.index));
  };
  const attributes = {
    ref: viewportRef,
    tabIndex: 0,
    role: 'application',
    'aria-label': `${label}. Use the arrow keys to select a day.`,
  };
  const handlers = {
    onKeyDown,
    onPointerOver,
    onFocus: () => selectCell(selectedIndex ?? entries.length - 1),
    onBlur: () => selectCell(null),
    onMouseLeave: () => selectCell(null),
  };
  return h(
    'div.interactive-chart',
    h('div.chart-viewport', { ...attributes, ...handlers }, h('div', { 'aria-hidden': true }, children)),
    h('p.tooltip', { 'aria-live': 'polite' }, entries[selectedIndex] && describeEntry(entries[selectedIndex])),
  );
}

/** Rounds `value` up to an even multiple of a power of ten, so that the middle tick is a round number too. */
function roundUpAxisMax(value) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value / 5)));
  return Math.ceil(value / step) * step;
}
