package io.sluice.transform;

import static java.util.Objects.requireNonNull;

import io.sluice.change.BadRecord;
import io.sluice.change.Count;
import io.sluice.change.Counters;
import io.sluice.change.DeadLetter;
import io.sluice.change.Envelope;
import io.sluice.change.Event;
import io.sluice.change.Item;
import io.sluice.change.Message;
import io.sluice.change.Op;
import io.sluice.change.Row;
import io.sluice.change.TableStatement;
import io.sluice.change.Truncation;
import io.sluice.lookup.Askers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands each event of a feed to every table that reads the feed. Not for several threads. */
public final class Router implements AutoCloseable {
  private static final int MOST_REMEMBERED_NAMES = 10_000;
  private static final int LONGEST_REMEMBERED_NAME = 256;

  private final List<TableRoute> tables;
  private final Askers askers;

  /** Null if it only decodes. */
  private final @Nullable LetterProtector protector;

  private final Map<String, Boolean> needed = new HashMap<>();

  private Consumer<Event> observer = event -> {};
  private @Nullable Consumer<DeadLetter> stop;

  Router(List<TableRoute> tables, Askers askers, @Nullable LetterProtector protector) {
    this.protector = protector;
    this.tables = tables;
    this.askers = askers;
  }

  /**
   * Returns a router that only decodes: it shows every event, with all its columns, and emits what
   * cannot be decoded as a letter in clear for no table.
   */
  public static Router decoding(Consumer<Event> observer) {
    Router router = new Router(List.of(), new Askers(Set.of(), false, Counters.NONE), null);
    router.observe(observer);
    return router;
  }

  /** Returns the row key that its first table gives an event, if the steps can make it. */
  public byte @Nullable [] rowKey(Event event) {
    InputRoute input = tables.get(0).inputFor(event.envelope());
    return input == null ? null : input.rowKeyIfAny(event);
  }

  /** Shows each event to the observer from now on, also those that no table takes. */
  public void observe(Consumer<Event> observer) {
    this.observer = observer;
  }

  /** Emits an event's changes, or its dead letters. */
  public void accept(Event event, Consumer<Item> out) {
    observer.accept(event);
    for (TableRoute table : tables) {
      InputRoute input = table.inputFor(event.envelope());
      if (input == null) {
        table.count(Count.FILTERED);
      } else {
        input.accept(event, askers.areShared(), out);
      }
    }
  }

  /**
   * Emits the deletes of a tombstone among plain messages.
   *
   * @param key the key columns, or one unnamed value under {@link Row#UNNAMED}
   */
  public void tombstone(Message message, Row key, Consumer<Item> out) {
    if (protector == null) {
      observer.accept(
          new Event(
              Op.DELETE,
              key,
              null,
              List.of(),
              message.origin(),
              "",
              message.time(),
              () -> message));
    }
    tables.forEach(table -> requireNonNull(table.inputFor(null)).tombstone(message, key, out));
  }

  /** Emits one dead letter, for all tables, of what could not be decoded. */
  public void reject(Message message, String place, String reason, Consumer<Item> out) {
    reject(null, message, place, reason, out);
  }

  /** Emits one dead letter for the tables that pick a change, if any does. */
  public void reject(
      @Nullable Envelope envelope,
      Message message,
      String place,
      String reason,
      Consumer<Item> out) {
    List<String> names = new ArrayList<>();
    for (TableRoute table : tables) {
      if (table.inputFor(envelope) == null) {
        table.count(Count.FILTERED);
      } else {
        table.countReceived();
        names.add(table.name());
      }
    }
    DeadLetter letter = new DeadLetter(reason, message, place, names);
    if (protector == null) {
      out.accept(letter);
    } else if (!names.isEmpty()) {
      out.accept(protector.protect(letter, envelope));
    }
  }

  /**
   * Makes it emit each {@link Truncation}. Until then a truncate is a dead letter, unless its table
   * keeps its rows.
   *
   * @param stop gets the truncates that a table cannot follow
   */
  public void followTruncates(Consumer<DeadLetter> stop) {
    this.stop = stop;
  }

  /** Applies each table's {@code on-truncate} to a message's statements. */
  public void truncate(
      List<TableStatement> statements,
      Message message,
      String place,
      long time,
      Consumer<Item> out) {
    for (TableRoute table : tables) {
      try {
        List<Truncation> truncations = table.truncations(statements, message.origin(), time);
        if (stop == null && !truncations.isEmpty()) {
          throw new BadRecord(
              "a source table lost its rows, which only the job and `sluice reload` can follow");
        }
        table.count(Count.IGNORED);
        truncations.forEach(out);
      } catch (BadRecord e) {
        table.countReceived();
        DeadLetter letter = new DeadLetter(e.reason(), message, place, List.of(table.name()));
        if (stop == null) {
          out.accept(requireNonNull(protector).protect(letter, statements.get(0).table()));
        } else {
          stop.accept(letter);
        }
      }
    }
  }

  /** Counts a message that changes no row. */
  public void ignore() {
    tables.forEach(table -> table.count(Count.IGNORED));
  }

  /** Returns whether any table takes the changes of that database table. */
  public boolean picks(Envelope envelope) {
    return protector == null || tables.stream().anyMatch(table -> table.inputFor(envelope) != null);
  }

  /** Counts a change that no table picks. */
  public void skip() {
    tables.forEach(table -> table.count(Count.FILTERED));
  }

  /** Returns whether any table uses a column. One that none uses need not be decoded. */
  public boolean needs(String column) {
    Boolean known = needed.get(column);
    if (known != null) {
      return known;
    }
    boolean needs =
        protector == null
            || protector.needs(column)
            || tables.stream().anyMatch(table -> table.needs(column));
    if (needed.size() < MOST_REMEMBERED_NAMES && column.length() <= LONGEST_REMEMBERED_NAME) {
      needed.put(column, needs);
    }
    return needs;
  }

  /** Closes the connections that its look-ups have made for it alone. */
  @Override
  public void close() {
    askers.close();
  }
}
