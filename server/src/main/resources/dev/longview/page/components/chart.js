// Line and bar charts, which Chart.js draws. A canvas is not accessible, so each view also has the values as text.

import { h, useLayoutEffect, useRef, useState } from '../dom.js';
import { formatNumber, formatPercent } from '../format.js';

const SERIES_COLORS = ['--series-1', '--series-2', '--series-3'];
const POINT_STYLES = ['circle', 'rect', 'triangle'];
const BAR_ROW_HEIGHT = 36;
const MAX_LABEL_LENGTH = 22;
const darkScheme = matchMedia('(prefers-color-scheme: dark)');

/**
 * @param type line, column or bar, which is horizontal
 * @param series each is {label, values}, with a value or null for each of `labels`
 */
export function Chart({ title, ...chart }) {
  const canvasRef = useRef();
  const [isDrawn, setDrawn] = useState(false);
  useLayoutEffect(() => {
    let instance;
    let isMounted = true;
    const drawChart = async () => {
      await import('../lib/chart.js/dist/chart.umd.min.js');
      instance?.destroy();
      if (isMounted) instance = new globalThis.Chart(canvasRef.current, createConfiguration(chart));
      setDrawn(true);
    };
    drawChart();
    darkScheme.addEventListener('change', drawChart);
    return () => {
      isMounted = false;
      darkScheme.removeEventListener('change', drawChart);
      instance?.destroy();
    };
  }, [JSON.stringify(chart)]);
  const height = chart.type === 'bar' ? 70 + chart.labels.length * BAR_ROW_HEIGHT : 220;
  return h(
    'figure',
    { 'aria-busy': !isDrawn },
    h('figcaption', title),
    h(
      'div.canvas-container',
      { style: { height: `${height}px` } },
      h('canvas', { ref: canvasRef, role: 'img', 'aria-label': title }),
    ),
  );
}

function createConfiguration({ type, labels, series, isRate = false, isStacked = false }) {
  const getColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
  const color = getColor('--muted');
  const [labelAxis, valueAxis] = type === 'bar' ? ['y', 'x'] : ['x', 'y'];
  const formatTick = (value) => (isRate ? `${Number((100 * value).toFixed(3))}%` : formatNumber(value));
  const formatLabel = (index) =>
    labels[index].length > MAX_LABEL_LENGTH ? `${labels[index].slice(0, MAX_LABEL_LENGTH - 1)}…` : labels[index];
  const datasets = series.map(({ label, values }, index) => ({
    label,
    data: values,
    borderColor: getColor(SERIES_COLORS[index]),
    backgroundColor: getColor(SERIES_COLORS[index]),
    borderWidth: type === 'line' ? 2 : 0,
    pointStyle: type === 'line' ? POINT_STYLES[index] : 'rect',
    pointRadius: labels.length > 30 ? 2 : 4,
    maxBarThickness: 40,
  }));
  return {
    type: type === 'line' ? 'line' : 'bar',
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: labelAxis,
      interaction: { mode: 'index', axis: labelAxis, intersect: false },
      plugins: {
        legend: { display: series.length > 1, align: 'end', labels: { color, boxHeight: 8, usePointStyle: true } },
        tooltip: {
          callbacks: {
            label: ({ dataset, raw }) => `${dataset.label}: ${(isRate ? formatPercent : formatNumber)(raw)}`,
          },
        },
      },
      scales: {
        [labelAxis]: {
          stacked: isStacked,
          grid: { display: false },
          ticks: { color, maxRotation: 0, autoSkip: type !== 'bar', autoSkipPadding: 24, callback: formatLabel },
        },
        [valueAxis]: {
          stacked: isStacked,
          beginAtZero: true,
          grid: { color: getColor('--surface-secondary') },
          ticks: { color, maxTicksLimit: 5, maxRotation: 0, precision: isRate ? undefined : 0, callback: formatTick },
        },
      },
    },
  };
}

/** Creates the `series` of a chart from `rows`. Each of `fields` is [label, field name]. */
export const createSeries = (rows, ...fields) =>
  fields.map(([label, fieldName]) => ({ label, values: rows.map((row) => row[fieldName] ?? null) }));
