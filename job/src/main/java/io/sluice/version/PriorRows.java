package io.sluice.version;

/**
 * Which rows a table may have that the job's state does not know. Times are epoch milliseconds.
 *
 * @param cutOver when the table was adopted; only cells up to then are the old writer's. 0 if it
 *     was not
 * @param unknownUpTo until when an earlier job or a reload has written it; 0 if none has
 */
public record PriorRows(long cutOver, long unknownUpTo) {
  public static final PriorRows NONE = new PriorRows(0, 0);
}
