package io.sluice.benchmarks.chaos;

import java.util.EnumSet;
import java.util.Locale;

/** The kinds of fault. */
enum Fault {
  KILL_TASKMANAGER,
  KILL_STALLED_TASKMANAGER,
  KILL_JOBMANAGER,
  KILL_HBASE,
  KILL_KAFKA,
  MOVE_REGION,
  SPLIT_REGION,
  FLUSH,
  COMPACT,
  CUT_HBASE,
  CUT_KAFKA,
  CUT_SQLSERVER,
  STALL_HBASE,
  STALL_KAFKA,
  STALL_SQLSERVER,
  RESCALE;

  /** Whether it is part of HBase's everyday work, which must not restart the job. */
  boolean isRoutine() {
    return EnumSet.of(MOVE_REGION, SPLIT_REGION, FLUSH, COMPACT).contains(this);
  }

  /** Whether it makes a snapshot go on from a checkpoint, or begin again. */
  boolean interruptsSnapshot() {
    return EnumSet.of(
            KILL_TASKMANAGER, KILL_STALLED_TASKMANAGER, KILL_JOBMANAGER, CUT_SQLSERVER, RESCALE)
        .contains(this);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
