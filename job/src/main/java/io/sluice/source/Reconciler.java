package io.sluice.source;

import io.sluice.change.DeadLetter;
import java.io.Serializable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes the HBase tables of one captured table equal to it, where its changes alone would not. A
 * request is stored in HBase until it has been carried out, so no failure loses it.
 */
public interface Reconciler extends Serializable {
  /** The running job, as its source of that table sees it. */
  interface Host {
    /** Waits until HBase has the snapshot, and every change that has been captured so far. */
    void awaitCaptured() throws InterruptedException;

    /** Waits until HBase has every change that has been committed so far. */
    void awaitCommitted() throws InterruptedException;

    /** Sends a dead letter the way of the source's own. */
    void emit(DeadLetter letter) throws InterruptedException;
  }

  /** Returns the warning that a feed has requests left. */
  static String pending(String feed) {
    return feed
        + ": its tables are not yet reconciled with it, and may lack rows or have stale ones."
        + " The job does that by itself once it has caught up.";
  }

  /**
   * The source starts without state, and is about to read the table.
   *
   * @param loadedBefore whether this pipeline has read it before
   */
  void onLoad(boolean loadedBefore);

  /**
   * The source starts from saved state.
   *
   * @param fed the HBase names of the tables that it fed then; null if the state does not say
   */
  void onRestore(@Nullable Set<String> fed);

  /** Rows have changed in a way that the source cannot read. */
  void onMissedChanges(String cause);

  /** Returns whether there are requests to carry out. */
  boolean isPending();

  /**
   * Carries out the requests, while the job runs.
   *
   * @throws io.sluice.change.Refusal with a cause if a service failed, and without one if trying
   *     again cannot help
   */
  void run(Host host) throws InterruptedException;
}
