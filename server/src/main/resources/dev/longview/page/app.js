// The root component: signs the user in, and renders the view that the address names.

import { addressStore, findLinkToken, formatAddress, navigateTo } from './address.js';
import { fetchCaller } from './api.js';
import { Async } from './components/async.js';
import { Banner, Card, Message } from './components/content.js';
import { Button, Field, Form, SubmitButton } from './components/forms.js';
import { h, render, useLayoutEffect } from './dom.js';
import { startFocusRecovery, useInitialFocus } from './focus.js';
import { callerStore, sessionStore, signIn, signOut } from './session.js';
import coverage from './views/coverage/coverage.js';
import deliveries from './views/deliveries.js';
import inactive from './views/inactive.js';
import loads from './views/loads/loads.js';
import subscriber from './views/person/person.js';
import retention from './views/retention.js';
import sends from './views/sends.js';
import sql from './views/sql/sql.js';
import trends from './views/trends/trends.js';
import upload from './views/upload/upload.js';
import versions from './views/versions.js';

const VIEW_GROUPS = {
  History: { coverage, loads, upload },
  Reports: { sends, trends, sql },
  People: { subscriber, inactive, deliveries },
  Storage: { versions, retention },
};
const VIEWS_BY_NAME = new Map(Object.values(VIEW_GROUPS).flatMap(Object.entries));

function App() {
  const { token, isRejected } = sessionStore.useValue();
  const caller = callerStore.useValue();
  const address = addressStore.useValue();
  const viewName = VIEWS_BY_NAME.has(address.view) ? address.view : 'coverage';
  return [
    h(
      'button',
      { id: 'skip', type: 'button', onClick: () => document.querySelector('h1').focus() },
      'Skip to the content',
    ),
    h(
      'header',
      h('p.brand', h('img', { src: 'icon.svg', alt: '', width: 26, height: 26 }), 'Longview'),
      caller && h(Navigation, { viewName, caller }),
    ),
    token
      ? h(ViewPage, {
          key: `${viewName} ${token}`,
          view: VIEWS_BY_NAME.get(viewName),
          parameters: address.parameters,
          token,
        })
      : h(SignInPage, { isRejected }),
  ];
}

function Navigation({ viewName, caller }) {
  const renderLink = ([name, view]) =>
    h('a', { href: `#${name}`, 'aria-current': name === viewName ? 'page' : undefined }, view.title);
  const onSignOut = () => {
    signOut();
    navigateTo('#coverage', { replace: true });
  };
  return [
    h(
      'nav',
      { 'aria-label': 'Views' },
      Object.entries(VIEW_GROUPS).map(([group, views]) => [h('p', group), Object.entries(views).map(renderLink)]),
    ),
    h(
      'div.account',
      h('p', h('strong', caller.name), h('span', caller.roles.join(', '))),
      h(Button, { onClick: onSignOut }, 'Sign out'),
    ),
  ];
}

/** Fetches the caller for each view, since the response has the service's current time. */
function ViewPage({ view, parameters, token }) {
  const loadCaller = async () => {
    const caller = await fetchCaller();
    if (sessionStore.getValue().token === token) callerStore.setValue(caller);
  };
  return h(
    Page,
    { title: view.title, description: view.description },
    h(Async, { load: loadCaller, render: () => h(view.Component, { parameters }) }),
  );
}

function SignInPage({ isRejected }) {
  const tokenRef = useInitialFocus();
  return h(
    Page,
    { title: 'Sign in', description: 'This history contains personal data, so access requires a token.' },
    isRejected &&
      h(
        Banner,
        { variant: 'warning', title: 'That token is unknown or has expired' },
        h('p', 'A link is valid for 12 hours, or until the service restarts.'),
      ),
    h(
      Card,
      { title: 'With a link' },
      h(Message, { text: 'Open the link that `longview run` printed, or get a new one with `longview page`.' }),
    ),
    h(
      Card,
      { title: 'With a token' },
      h(
        Form,
        { onSubmit: ({ token }) => signIn(token.trim()) },
        h(Field, { label: 'Token', name: 'token', type: 'password', required: true, size: 36, inputRef: tokenRef }),
        h(SubmitButton, 'Sign in'),
      ),
    ),
  );
}

function Page({ title, description, children }) {
  const headingRef = useInitialFocus();
  useLayoutEffect(() => {
    document.title = `${title} · Longview`;
    scrollTo(0, 0);
  }, [title]);
  return h('main', h('div.heading', h('h1', { tabIndex: -1, ref: headingRef }, title), h('p', description)), children);
}

/** Signs in with the token of a link, and restores the address that the link replaced. */
function consumeLinkToken(event) {
  const token = findLinkToken();
  if (!token) return;
  const previousAddress = event ? new URL(event.oldURL).hash : '';
  navigateTo(previousAddress || formatAddress('coverage'), { replace: true });
  signIn(token);
}

addEventListener('hashchange', consumeLinkToken);
// By default, the browser navigates to a file that is dropped outside the drop zone.
for (const type of ['dragover', 'drop']) {
  addEventListener(type, (event) => event.dataTransfer.types.includes('Files') && event.preventDefault());
}
consumeLinkToken();
startFocusRecovery();
render(h(App), document.body);
