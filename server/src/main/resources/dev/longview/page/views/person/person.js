import { fetchResult } from '../../api.js';
import { Async } from '../../components/async.js';
import { Card, EmptyState, StatTiles, Warnings, renderBadge } from '../../components/content.js';
import { DownloadFooter } from '../../components/download.js';
import { Field, Form, SubmitButton } from '../../components/forms.js';
import { h, useState } from '../../dom.js';
import { capitalizeText, formatCount, formatDate, formatDateTime, formatNumber } from '../../format.js';
import { createPrivateStore } from '../../store.js';
import { PrivacyRequests } from './privacy.js';

const MAX_EVENTS = 500;
const BADGES_BY_EVENT_TYPE = {
  listed: ['neutral', 'No events'],
  join: ['neutral', 'Joined'],
  sent: ['neutral', 'Sent'],
  not_sent: ['warning', 'Not sent'],
  open: ['success', 'Opened'],
  reopen: ['success', 'Reopened'],
  click: ['success', 'Clicked'],
  bounce: ['warning', 'Bounced'],
  unsubscribe: ['danger', 'Unsubscribed'],
  complaint: ['danger', 'Complained'],
  sms_sent: ['neutral', 'SMS sent'],
  sms_not_sent: ['warning', 'SMS not sent'],
  sms_undelivered: ['warning', 'SMS undelivered'],
  sms_inbound: ['success', 'SMS received'],
  push_sent: ['neutral', 'Push sent'],
  push_failed: ['warning', 'Push failed'],
  push_open: ['success', 'Push opened'],
};

/** The key that was looked up. It is personal data, so it is not in the address. */
const keyStore = createPrivateStore('');

export const PersonLink = ({ personKey }) =>
  h('a', { href: '#subscriber', onClick: () => keyStore.setValue(personKey) }, personKey);

export default {
  title: 'Person',
  description: 'One person’s events in every channel. Export everything that is held about them, or erase it.',

  Component() {
    const key = keyStore.useValue();
    const [lookupCount, setLookupCount] = useState(0);
    const repeatLookup = () => setLookupCount((count) => count + 1);
    const onSubmit = (values) => {
      keyStore.setValue(values.key.trim());
      repeatLookup();
    };
    return [
      h(
        Card,
        h(
          Form,
          { values: { key }, onSubmit },
          h(Field, { label: 'Key, email address or mobile number', name: 'key', required: true, size: 36 }),
          h(SubmitButton, 'Look up'),
        ),
      ),
      key
        ? h(
            'div.panel',
            { key },
            h(PrivacyRequests, { personKey: key, onErased: repeatLookup }),
            h(Async, {
              input: lookupCount,
              load: () => fetchResult('subscriber', {}, key),
              render: (result) => renderTimeline(result, key),
            }),
          )
        : h(
            Card,
            h(EmptyState, {
              title: 'Look up a person',
              hint: 'What you enter is not stored in the address or in the browser’s history.',
            }),
          ),
    ];
  },
};

function renderTimeline({ data, notices }, key) {
  const events = data.toReversed();
  if (events.length === 0) {
    const hint = 'Check its spelling. The person may also have been erased, or their events may have expired.';
    return [
      h(Warnings, { notices }),
      h(Card, h(EmptyState, { title: 'The history has no events for that key', hint })),
    ];
  }
  const createTileItem = ([label, eventType]) => {
    const matchingEvents = events.filter((row) => row.event === eventType);
    return [
      label,
      formatNumber(matchingEvents.length),
      matchingEvents.length > 0 ? `last on ${formatDate(matchingEvents[0].EventDate)}` : 'none',
    ];
  };
  const note =
    events.length > MAX_EVENTS
      ? `The newest ${MAX_EVENTS} of ${formatNumber(events.length)} events`
      : formatCount(events.filter((row) => row.event !== 'listed').length, 'event');
  return [
    h(Warnings, { notices }),
    h(StatTiles, {
      items: Object.entries({ 'Emails sent': 'sent', Opened: 'open', Clicks: 'click', Bounces: 'bounce' }).map(
        createTileItem,
      ),
    }),
    h(
      Card,
      { title: `Events of ${events.find((row) => row.SubscriberKey)?.SubscriberKey ?? key}` },
      h('ol.timeline', events.slice(0, MAX_EVENTS).map(renderEvent)),
      h(DownloadFooter, { note, fileName: 'events', request: ['subscriber', {}, key] }),
    ),
  ];
}

function renderEvent(row) {
  const [variant, label] = BADGES_BY_EVENT_TYPE[row.event] ?? ['neutral', capitalizeText(row.event)];
  return h(
    `li.${variant}`,
    h('time', { dateTime: row.EventDate }, formatDateTime(row.EventDate)),
    h('span', renderBadge(variant, label)),
    h(
      'div',
      h('p', row.EmailName ?? row.MessageName ?? (row.JobID && `Job ${row.JobID}`)),
      row.detail && h('p.muted', row.detail),
    ),
  );
}
