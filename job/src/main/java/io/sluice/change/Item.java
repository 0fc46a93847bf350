package io.sluice.change;

/** What sources emit and the sink writes. Items are never modified. */
public sealed interface Item permits Change, DeadLetter, Deferred, Truncation {

  /** Returns whether it is a change that the version state need not see. */
  default boolean bypassesState() {
    return this instanceof Change change && change.effect() == Effect.APPEND_AS_SENT;
  }
}
