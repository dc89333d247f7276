// The options of one file.

import { Button, Checkbox, DateField, Field, Form, Select, toOptions } from '../../components/forms.js';
import { h, useLayoutEffect, useRef, useState } from '../../dom.js';
import { getCaller } from '../../session.js';
import { setOptions } from './queue.js';

const MAP_PREFIX = 'map:';
const DETECT = ['', 'Detect from the file'];
const EVENT_TABLES = ['sent', 'opens', 'clicks', 'bounces', 'unsubscribes', 'complaints'];
const REPORT_COLUMNS = [
  'EventType',
  'SentDate',
  'OpenDate',
  'ClickDate',
  'BounceDate',
  'UnsubscribeDate',
  'ComplaintDate',
];
const OFFSETS = Array.from({ length: 27 }, (_, index) => index - 12)
  .filter(Boolean)
  .map((hours) => `${hours < 0 ? '-' : '+'}${String(Math.abs(hours)).padStart(2, '0')}:00`);

/** Shows the options of `entry`, and focuses the control of `askedOption` whenever it or `askCause` changes. */
export function OptionsForm({ entry, askedOption, askCause }) {
  const formRef = useRef();
  const [addedColumns, setAddedColumns] = useState([]);
  const { map, ...options } = entry.options;
  const mappedColumns = [...new Set([...entry.fileColumns, ...addedColumns, ...Object.keys(map)])].filter(Boolean);
  useLayoutEffect(() => {
    if (askedOption) focusControl(formRef.current, askedOption);
  }, [askedOption, askCause]);
  const onChange = (values) => {
    const { mapped = [], others } = Object.groupBy(Object.entries(values), ([name]) =>
      name.startsWith(MAP_PREFIX) ? 'mapped' : 'others',
    );
    setOptions(entry.id, {
      ...Object.fromEntries(others),
      map: Object.fromEntries(mapped.map(([name, target]) => [name.slice(MAP_PREFIX.length), target])),
    });
  };
  const values = {
    ...options,
    ...Object.fromEntries(mappedColumns.map((name) => [MAP_PREFIX + name, map[name] ?? ''])),
  };
  const getProps = (name, label) => ({ name, label, 'aria-invalid': name === askedOption ? 'true' : undefined });
  const tableNames = getCaller().loadable_tables.map(({ table }) => table);
  const targets = listMapTargets(entry);
  const renderGroup = (legend, ...controls) =>
    h('fieldset.controls', { disabled: entry.isLoading }, h('legend', legend), controls);
  return h(
    'details',
    h('summary', 'Options of this file'),
    h(
      Form,
      { formRef, values, onChange },
      renderGroup(
        'Content',
        h(Select, { ...getProps('zone', 'Time zone of its times'), options: listZones() }),
        h(Select, { ...getProps('table', 'Table'), options: [DETECT, ...toOptions(tableNames)] }),
        h(Select, {
          ...getProps('date_order', 'Date order'),
          options: [DETECT, ['mdy', 'Month first'], ['dmy', 'Day first']],
        }),
        h(Select, {
          ...getProps('encoding', 'Encoding'),
          options: [['', 'UTF-8, or as marked'], ...toOptions(['windows-1252', 'UTF-16LE', 'UTF-16BE', 'Shift_JIS'])],
        }),
        h(Checkbox, getProps('no_quotes', 'Quotes are ordinary text')),
      ),
      renderGroup(
        'Columns',
        mappedColumns.map((name) =>
          h(Select, { key: name, name: MAP_PREFIX + name, label: `Load ${name} as`, options: targets }),
        ),
        h(ColumnAdder, { onAdd: (name) => setAddedColumns([...addedColumns, name]) }),
        h(Field, {
          ...getProps('columns', 'If the file has no header, its columns in order'),
          placeholder: 'JobID, SubscriberKey, -, EventDate',
          size: 36,
        }),
      ),
      renderGroup(
        'Days for which the file has every event, so that days without events are not a gap',
        h(DateField, getProps('from', 'First day')),
        h(DateField, getProps('to', 'Last day')),
      ),
      renderGroup(
        'Checks',
        h(Select, {
          ...getProps('range', 'If it was loaded before'),
          options: [
            ['', 'Skip it'],
            ['all', 'Load it again'],
          ],
        }),
        h(
          Checkbox,
          getProps('allow_near_matches', 'Load events that differ from stored ones only by whole hours or BatchID'),
        ),
      ),
    ),
  );
}

function ColumnAdder({ onAdd }) {
  const inputRef = useRef();
  const onClick = () => {
    onAdd(inputRef.current.value.trim());
    inputRef.current.value = '';
  };
  return [h(Field, { label: 'Another column of the file', inputRef }), h(Button, { onClick }, 'Map it')];
}

/** It leaves the focus with a user who is editing another file's options. */
function focusControl(form, option) {
  form.closest('details').open = true;
  const activeForm = document.activeElement.form;
  if (activeForm && activeForm !== form) return;
  [...form.elements].find(({ name }) => (option === 'map' ? name?.startsWith(MAP_PREFIX) : name === option))?.focus();
}

function listZones() {
  return [
    ['', `The history’s (${getCaller().zone})`],
    ['UTC', 'UTC'],
    [
      'Fixed offsets',
      OFFSETS.map((offset) => [offset, offset === '-06:00' ? '-06:00 (Marketing Cloud’s servers)' : offset]),
    ],
    ['Regions', toOptions(Intl.supportedValuesOf('timeZone').filter((zone) => zone !== 'UTC'))],
  ];
}

function listMapTargets({ options }) {
  const tables = getCaller().loadable_tables.filter(({ table }) => !options.table || table === options.table);
  return [
    ['', 'Its own name'],
    ['-', 'Nothing: skip it'],
    ['A column', toOptions([...new Set(tables.flatMap((table) => table.columns))].sort())],
    ['In a report of several kinds of event', toOptions(REPORT_COLUMNS)],
    ['If it is a value of EventType, the table', toOptions(EVENT_TABLES)],
  ];
}
