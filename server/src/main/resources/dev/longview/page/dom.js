// The page's access to Preact. Strings become text nodes; the Content Security Policy forbids parsing them as HTML.

export const { render } = globalThis.preact;
export const { useErrorBoundary, useId, useLayoutEffect, useRef, useState } = globalThis.preactHooks;

/** Creates a virtual node, as in h('p.note', {title: 'x'}, 'text') or h(Component, child). Props are optional. */
export function h(type, ...children) {
  const props = children[0]?.constructor === Object ? children.shift() : {};
  if (typeof type !== 'string') return globalThis.preact.h(type, props, ...children);
  const [tag, ...classes] = type.split('.');
  const className = [...classes, props.class].filter(Boolean).join(' ');
  return globalThis.preact.h(tag, { ...props, class: className || undefined }, ...children);
}
