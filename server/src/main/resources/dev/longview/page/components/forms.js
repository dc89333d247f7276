// Forms and their controls. The controls are uncontrolled, so a render never discards what the user is typing.

import { changeParameters } from '../address.js';
import { h, useLayoutEffect, useRef } from '../dom.js';

/** It uses aria-disabled, because a disabled button loses the focus. */
export function Button({ onClick, variant, type = 'button', isDisabled = false, isBusy = false, label, children }) {
  const isBlocked = isDisabled || isBusy;
  return h(
    'button',
    {
      type,
      class: variant,
      'aria-label': label,
      'aria-disabled': isBlocked,
      'aria-busy': isBusy,
      onClick: (event) => (isBlocked ? event.preventDefault() : onClick?.()),
    },
    children,
  );
}

export const SubmitButton = (props) => h(Button, { variant: 'primary', ...props, type: 'submit' });

export const Field = ({ label, inputRef, ...attributes }) =>
  h('label.field', h('span', label), h('input', { autocomplete: 'off', ref: inputRef, ...attributes }));

/** The minimum makes the form invalid while a year is partly typed. */
export const DateField = (props) => h(Field, { type: 'date', min: '1990-01-01', max: '9999-12-31', ...props });

export const Checkbox = ({ label, ...attributes }) =>
  h('label.checkbox', h('input', { type: 'checkbox', ...attributes }), label);

/** Each option is [value, label], or [label, options] for a group. */
export function Select({ label, options, ...attributes }) {
  const renderOption = ([value, content]) =>
    Array.isArray(content)
      ? h('optgroup', { label: value }, content.map(renderOption))
      : h('option', { key: value, value }, content);
  return h('label.field', h('span', label), h('select', attributes, options.map(renderOption)));
}

export const toOptions = (values) => values.map((value) => [value, value]);

/** Calls `onSubmit` and `onChange` with the values of its controls by name, and shows `values` when they change. */
export function Form({ values = {}, onSubmit, onChange, formRef, children }) {
  const ownRef = useRef();
  const ref = formRef ?? ownRef;
  useLayoutEffect(() => {
    for (const control of listNamedControls(ref.current).filter(({ name }) => Object.hasOwn(values, name))) {
      if (control.type === 'checkbox') control.checked = String(values[control.name]) === 'true';
      else control.value = values[control.name];
    }
  }, [JSON.stringify(values)]);
  const readValues = () =>
    Object.fromEntries(
      listNamedControls(ref.current).map(({ name, type, checked, value }) => [
        name,
        type === 'checkbox' ? checked : value,
      ]),
    );
  const handlers = {
    onSubmit(event) {
      event.preventDefault();
      onSubmit?.(readValues());
    },
    onChange: (event) => event.target.name && ref.current.checkValidity() && onChange?.(readValues()),
  };
  return h('form.controls', { ref, ...handlers }, children);
}

const listNamedControls = (form) => [...form.elements].filter((control) => control.name);

/**
 * A form whose values are parameters of the address. Each change applies at once, so the result and its download
 * always match the form.
 *
 * @param defaults the value of every control, for a parameter that is absent
 * @param resetParameters other parameters that a change removes
 */
export function AddressForm({ parameters, defaults, resetParameters = [], children }) {
  const values = Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, parameters[name] ?? value]));
  const applyValues = (newValues) => {
    const isSame = (reference, name) => String(reference[name]) === String(newValues[name]);
    const names = Object.keys(newValues);
    if (names.every((name) => isSame(values, name))) return;
    changeParameters(
      Object.fromEntries([
        ...resetParameters.map((name) => [name, null]),
        ...names.map((name) => [name, isSame(defaults, name) ? null : newValues[name]]),
      ]),
    );
  };
  // The hidden button makes Enter submit a form that has several fields.
  return h(
    Form,
    { values, onSubmit: applyValues, onChange: applyValues },
    children,
    h('input', { type: 'submit', hidden: true }),
  );
}

/** Whether every form of the view is valid. It shows the browser's message for the first control that is not. */
export const validateForms = () => [...document.forms].every((form) => form.reportValidity());
