// The files that wait to be loaded. Each entry has its own options, and the dry run for exactly those options.

import { formatQuery } from '../../address.js';
import { ApiError, fetchResult } from '../../api.js';
import { formatMegabytes } from '../../format.js';
import { getCaller } from '../../session.js';
import { createPrivateStore } from '../../store.js';

export const DEFAULT_OPTIONS = {
  zone: '',
  table: '',
  date_order: '',
  encoding: '',
  columns: '',
  from: '',
  to: '',
  no_quotes: false,
  allow_near_matches: false,
  range: '',
  map: {},
};

/**
 * Each entry is {id, file, options, fileColumns, dryRun, error, isConfirmed, isLoading}. While a dry run is pending,
 * `dryRun` and `error` are null. `outcomes` has each load's {id, fileNames, result or error}, newest first.
 */
export const queueStore = createPrivateStore({ entries: [], outcomes: [] });

let lastId = 0;
/** Dry runs are sequential, so that many files don't exhaust the service's request limit. */
let lastDryRun = Promise.resolve();

/** Returns loading, reading, refused, skipped, questioned or ready. */
export function getEntryState({ dryRun, error, isConfirmed, isLoading }) {
  if (isLoading) return 'loading';
  if (error) return 'refused';
  if (!dryRun) return 'reading';
  if (dryRun.data.files.length === 0) return 'skipped';
  return dryRun.data.name_conflicts.length > 0 && !isConfirmed ? 'questioned' : 'ready';
}

/** Appends the `files` that are not in the queue yet. */
export function addFiles(files) {
  for (const file of files) {
    const { entries } = queueStore.getValue();
    if (entries.some((entry) => ['name', 'size', 'lastModified'].every((name) => entry.file[name] === file[name])))
      continue;
    const id = ++lastId;
    updateQueue({ entries: [...entries, { id, file, fileColumns: [] }] });
    setOptions(id, DEFAULT_OPTIONS);
  }
}

export const removeEntry = (id) =>
  updateQueue({ entries: queueStore.getValue().entries.filter((entry) => entry.id !== id) });

export const confirmTable = (id) => updateEntry(id, { isConfirmed: true });

/** Discards the entry's dry run, and starts one with `newOptions`. */
export function setOptions(id, newOptions) {
  if (findEntry(id).isLoading) return;
  const options = { ...newOptions };
  const isCurrent = () => findEntry(id)?.options === options;
  updateEntry(id, { options, dryRun: null, error: null, isConfirmed: false });
  lastDryRun = lastDryRun.then(async () => {
    if (!isCurrent()) return;
    const outcome = await runDryRun(findEntry(id)).then(
      (dryRun) => ({ dryRun }),
      (error) => ({ error }),
    );
    if (!isCurrent()) return;
    const reportedColumns =
      outcome.error?.body?.file_columns ?? outcome.dryRun?.data.files.flatMap((part) => part.ignored_columns) ?? [];
    updateEntry(id, { ...outcome, fileColumns: [...new Set([...findEntry(id).fileColumns, ...reportedColumns])] });
  });
}

/** Loads every ready entry as one load. After a failure they remain in the queue. */
export async function loadReadyEntries() {
  const batch = queueStore.getValue().entries.filter((entry) => getEntryState(entry) === 'ready');
  const body = new FormData();
  for (const entry of batch) {
    body.append('options', formatQuery(toParameters(entry)));
    body.append('file', entry.file);
    updateEntry(entry.id, { isLoading: true });
  }
  const outcome = await sendFiles(batch, 'loads/batch', {}, body).then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  // Signing out has emptied the queue.
  if (!findEntry(batch[0].id)) return;
  batch.forEach(({ id }) => (outcome.error ? updateEntry(id, { isLoading: false }) : removeEntry(id)));
  const { entries, outcomes } = queueStore.getValue();
  const fileNames = batch.map((entry) => entry.file.name);
  updateQueue({ outcomes: [{ id: ++lastId, fileNames, ...outcome }, ...outcomes.filter((earlier) => earlier.result)] });
  // The load may have stored the rows of a file that was waiting.
  if (outcome.result)
    entries.filter((entry) => getEntryState(entry) === 'ready').forEach(({ id, options }) => setOptions(id, options));
}

async function runDryRun(entry) {
  const { from, to } = entry.options;
  if (Boolean(from) !== Boolean(to)) {
    throw new ApiError(400, { error: 'A declared period needs a first and a last day.', option: from ? 'to' : 'from' });
  }
  return sendFiles([entry], 'loads', { ...toParameters(entry), dry_run: true }, entry.file);
}

async function sendFiles(entries, ...request) {
  const maxBytes = getCaller()['largest_upload'];
  if (entries.reduce((sum, entry) => sum + entry.file.size, 0) > maxBytes) {
    const remedy = entries.length > 1 ? 'Remove some files, and load them afterwards.' : 'Zip the file, or split it.';
    throw new ApiError(413, { error: `One load can have up to ${formatMegabytes(maxBytes)}. ${remedy}` });
  }
  return fetchResult(...request);
}

function toParameters({ file, options }) {
  const map = Object.entries(options.map)
    .filter(([, target]) => target)
    .map(([name, target]) => `${name}=${target}`);
  const columns = options.columns
    .split(',')
    .map((name) => name.trim())
    .join(',');
  return { ...options, name: file.name, map, columns };
}

const findEntry = (id) => queueStore.getValue().entries.find((entry) => entry.id === id);

const updateQueue = (changes) => queueStore.setValue({ ...queueStore.getValue(), ...changes });

function updateEntry(id, changes) {
  updateQueue({
    entries: queueStore.getValue().entries.map((entry) => (entry.id === id ? { ...entry, ...changes } : entry)),
  });
}
