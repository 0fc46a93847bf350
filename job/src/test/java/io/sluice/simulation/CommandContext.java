package io.sluice.simulation;

/** The parts of a history that a {@link Command} works with. */
record CommandContext(
    Story story, Oracle oracle, Job job, Dice dice, Progress progress, CommandWriter writer) {}
