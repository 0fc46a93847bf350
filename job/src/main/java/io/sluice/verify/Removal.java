package io.sluice.verify;

/** What the job may do with a feed's HBase rows that its database table no longer has. */
enum Removal {
  ALLOWED,
  /** Another pipeline may have written them, so they stay. */
  MAY_BE_OTHERS,
  /** This pipeline wrote them from a database of another name, so the job stops. */
  OTHER_DATABASE
}
