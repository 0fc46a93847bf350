package io.sluice.benchmarks.chaos;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Map;

/** What is done to the job while the load runs. */
interface Ordeal<D extends Deployment> {
  /** The pipeline file's variables that it wants set. */
  Map<String, String> tuning();

  D deploy(FlinkProcesses processes);

  /** How many faults are to strike while the snapshot is read. */
  default int snapshotFaults() {
    return 0;
  }

  /** Causes the fault of that number during the snapshot, and returns whether it had an effect. */
  default boolean strikeSnapshot(Scene<D> scene, int number)
      throws IOException, InterruptedException {
    return false;
  }

  /** Returns with all services back, having added its figures to the report. */
  void run(Scene<D> scene, ObjectNode report) throws IOException, InterruptedException;
}
