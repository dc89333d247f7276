package dev.longview.schema.parse;

/** Whether {@code 03/12/2026} is the third of December or the twelfth of March. */
public enum DateOrder {
  DMY,
  MDY
}
