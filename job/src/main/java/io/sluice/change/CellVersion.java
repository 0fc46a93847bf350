package io.sluice.change;

/**
 * One version of one cell of a row. Each character stands for a byte, as names need not be text.
 */
public record CellVersion(String family, String qualifier, long timestamp) {}
