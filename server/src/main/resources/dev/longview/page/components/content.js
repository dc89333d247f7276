// The components that present text and figures.

import { h } from '../dom.js';
import { useInitialFocus } from '../focus.js';

const MAX_SHOWN_WARNINGS = 2;

export function Card({ title, actions, takesFocus = false, children }) {
  const ref = useInitialFocus(takesFocus);
  return h('section.card', { tabIndex: -1, ref }, title && h('div.card-header', h('h2', title), actions), children);
}

/** `variant` is success, warning, danger or neutral. */
export const renderBadge = (variant, text) => h(`span.badge.${variant}`, text);

export function Banner({ variant, title, takesFocus = false, children }) {
  const ref = useInitialFocus(takesFocus);
  const role = variant === 'danger' ? 'alert' : 'status';
  return h(`div.banner.${variant}`, { role, tabIndex: -1, ref }, title && h('h2', title), children);
}

export const EmptyState = ({ title, hint, children }) =>
  h('div.empty-state', h('h2', title), h(Message, { text: hint }), children);

export const UploadLink = () => h('a.button.primary', { href: '#upload' }, 'Upload a file');

/** Each item is [label, value, optional note]. */
export const StatTiles = ({ items }) =>
  h(
    'dl.stat-tiles',
    items.map(([label, value, note]) => h('div', h('dt', label), h('dd', value), note && h('dd.note', note))),
  );

/** Each item is [label, value]. */
export const Facts = ({ items }) =>
  h(
    'dl.facts',
    items.filter(Boolean).map(([label, value]) => h('div', h('dt', label), h('dd', value))),
  );

export const Footer = ({ note, children }) => h('div.footer', h('p.muted', note), children);

/** Renders each line of `text` as a paragraph. It joins wrapped lines, and renders text in backticks as code. */
export function Message({ text }) {
  const lines = text
    .replace(/\n {2}(?=\S)/g, ' ')
    .split('\n')
    .filter(Boolean);
  const renderLine = (line) => line.split('`').map((segment, index) => (index % 2 ? h('code', segment) : segment));
  return lines.map((line) =>
    line.startsWith('- ') ? h('p.list-item', renderLine(line.slice(2))) : h('p', renderLine(line)),
  );
}

export const Notice = ({ text, remedy }) =>
  h('div.notice', h(Message, { text }), remedy && h('div.muted', h(Message, { text: remedy })));

/** Renders the notices of a result that are not notes. `children` replace their remedies, which name commands. */
export function Warnings({ notices, title, children }) {
  const warnings = notices.filter((notice) => notice.level !== 'NOTE');
  const renderWarning = ({ text, remedy }) => h(Notice, { text, remedy: children ? null : remedy });
  const shownCount = warnings.length > MAX_SHOWN_WARNINGS + 1 ? MAX_SHOWN_WARNINGS : warnings.length;
  const others = warnings.slice(shownCount);
  return (
    warnings.length > 0 &&
    h(
      Banner,
      { variant: 'warning', title },
      warnings.slice(0, shownCount).map(renderWarning),
      others.length > 0 && h('details', h('summary', `${others.length} more warnings`), others.map(renderWarning)),
      children,
    )
  );
}

/** The warnings of a query, most of which are about gaps. */
export const QueryWarnings = ({ notices }) =>
  h(
    Warnings,
    { notices, title: 'The result may be incomplete' },
    h('p', h('a', { href: '#coverage' }, 'See the remedies under Coverage')),
  );

/** Each tab is [address, label, whether it is current]. */
export const Tabs = ({ tabs }) =>
  h(
    'div.tabs',
    tabs.map(([href, label, isCurrent]) => h('a', { href, 'aria-current': isCurrent ? 'true' : undefined }, label)),
  );
