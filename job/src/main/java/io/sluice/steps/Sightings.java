package io.sluice.steps;

import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps the names that the file gives and no row has had: a misspelt exclude is a leak. */
final class Sightings {
  private final List<Watched> unseen;
  private volatile boolean anyColumn;

  /** A name that a step gives, as it would be at that step. */
  record Watched(Names.Stage stage, String name, String warning) implements Serializable {}

  Sightings(List<Watched> watched) {
    this.unseen = new CopyOnWriteArrayList<>(watched);
  }

  void see(String sent, Names names) {
    unseen.removeIf(watched -> names.at(watched.stage(), sent).equalsIgnoreCase(watched.name()));
    anyColumn = true;
  }

  boolean hasNotSeen(String name) {
    return unseen.stream().anyMatch(watched -> watched.name().equalsIgnoreCase(name));
  }

  /** Any thread may ask. */
  List<String> warnings() {
    return anyColumn ? unseen.stream().map(Watched::warning).distinct().toList() : List.of();
  }
}
