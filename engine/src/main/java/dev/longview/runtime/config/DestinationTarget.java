package dev.longview.runtime.config;

/** Where a destination's rows go, and in which form. */
public interface DestinationTarget {

  /**
   * Returns text that differs between two targets unless a cursor of one is valid for the other. A
   * change causes a full delivery. Only its digest is stored.
   */
  String formatIdentity();
}
