// Formats numbers and ISO 8601 dates and times. Times stay in the history's zone, in which the API returns them.

const MILLIS_PER_HOUR = 3_600_000;
const MILLIS_PER_DAY = 24 * MILLIS_PER_HOUR;
const MONTH_NAMES = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export const formatNumber = (value) => Number(value ?? 0).toLocaleString('en-US');

export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatPercent = (fraction) =>
  fraction === null ? '–' : `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.01 ? 2 : 1)}%`;

export const formatMonth = (iso) => MONTH_NAMES[Number(iso.slice(5, 7)) - 1];

export const formatDate = (iso) => (iso ? `${Number(iso.slice(8, 10))} ${formatMonth(iso)} ${iso.slice(0, 4)}` : '');

export const formatDateTime = (iso) => (iso ? `${formatDate(iso)}, ${iso.slice(11, 16)}` : '');

export const formatDateRange = (from, to) =>
  from === to ? formatDate(from) : `${formatDate(from)} to ${formatDate(to)}`;

export const countDaysBetween = (from, to) => Math.round((Date.parse(to) - Date.parse(from)) / MILLIS_PER_DAY);

export const addDays = (iso, dayCount) =>
  new Date(Date.parse(iso) + dayCount * MILLIS_PER_DAY).toISOString().slice(0, 10);

/** Returns 0 for Monday, up to 6 for Sunday. */
export const getWeekdayIndex = (iso) => (new Date(iso).getUTCDay() + 6) % 7;

export function formatAge(iso, now) {
  const hours = Math.floor((Date.parse(now) - Date.parse(iso)) / MILLIS_PER_HOUR);
  if (hours < 1) return 'within the hour';
  return `${hours < 48 ? formatCount(hours, 'hour') : formatCount(Math.floor(hours / 24), 'day')} ago`;
}

export const capitalizeText = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const formatMegabytes = (byteCount) => `${formatNumber(byteCount / 2 ** 20)} MB`;

export function formatDuration(seconds) {
  const [unit, unitSeconds] = Object.entries({ day: 86_400, hour: 3600, minute: 60, second: 1 }).find(
    ([, length]) => seconds % length === 0,
  );
  return formatCount(seconds / unitSeconds, unit);
}

export const sumField = (rows, fieldName) => rows.reduce((sum, row) => sum + row[fieldName], 0);
