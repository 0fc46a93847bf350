package io.sluice.version;

import java.util.List;

/**
 * A write that a replay, a reload or a repair is about to make. It may be cut off, so it proves
 * nothing about the row.
 *
 * @param input a hash of the name of the input that it is of
 * @param timestamp the highest of its cells and markers
 * @param lifted whether a marker has forced that above its change's stamp
 * @param repair whether it is a database's row as it was read, or the lack of one
 * @param reread whether it is a change that a reload has read in a log
 * @param columns those that it sets
 */
@SuppressWarnings("ArrayRecordComponent")
public record ExternalWrite(
    byte[] rowKey,
    long input,
    long timestamp,
    boolean deletes,
    boolean lifted,
    boolean repair,
    boolean reread,
    List<String> columns) {}
