import { fetchData } from '../../api.js';
import { Async } from '../../components/async.js';
import { Card } from '../../components/content.js';
import { Button, Field } from '../../components/forms.js';
import { h, useState } from '../../dom.js';
import { quoteIdentifier } from '../../sql.js';

/** Lists the tables and views that a query can read. Clicking a name passes its SQL to `onInsert`. */
export function SchemaBrowser({ onInsert }) {
  const [filter, setFilter] = useState('');
  // Each table has a view of its versions, which would double the list.
  const isListed = ({ name }) => (filter ? name.includes(filter) : !name.endsWith('_versioned'));
  const renderTables = (tables) =>
    h(
      'div.table-list',
      tables.filter(isListed).map(({ name }) => h(TableColumns, { key: name, name, onInsert })),
    );
  return h(
    'aside',
    h(
      Card,
      h(Field, {
        label: 'Tables and columns',
        type: 'search',
        placeholder: 'Find a table',
        onInput: ({ target }) => setFilter(target.value.trim().toLowerCase()),
      }),
      h(Async, { load: () => fetchData('sql', {}, 'SHOW TABLES'), render: renderTables }),
    ),
  );
}

function TableColumns({ name, onInsert }) {
  const [wasOpened, setOpened] = useState(false);
  const renderItem = (itemName, description) =>
    h(
      'li',
      h(
        Button,
        {
          variant: 'link',
          onClick: () => onInsert(/^[a-z_]\w*$/i.test(itemName) ? itemName : quoteIdentifier(itemName)),
        },
        itemName,
      ),
      h('span.muted', description),
    );
  const renderColumns = (columns) =>
    h(
      'ul',
      renderItem(name, 'table'),
      columns.map((column) =>
        renderItem(column.column_name, column.column_type.toLowerCase().replace(' with time zone', 'tz')),
      ),
    );
  return h(
    'details',
    { onToggle: () => setOpened(true) },
    h('summary', name),
    wasOpened &&
      h(Async, { load: () => fetchData('sql', {}, `DESCRIBE ${quoteIdentifier(name)}`), render: renderColumns }),
  );
}
