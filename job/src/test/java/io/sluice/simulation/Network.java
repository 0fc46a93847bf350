package io.sluice.simulation;

import io.sluice.sink.SinkBridge;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.apache.hadoop.hbase.client.Put;

/** All that lies between the sinks and HBase: it delays, fails and repeats their writes. */
final class Network implements SinkBridge.Host {
  /** Wrapped once, or each future would wrap it and take a stack trace. */
  private static final CompletionException TIMEOUT =
      new CompletionException(new TimeoutException());

  private final Dice dice;
  private final Trace trace;
  private final BiConsumer<Integer, Put> hbase;
  private final Runnable whileBlocked;
  private final int failPercent;
  private final List<Request> flying = new ArrayList<>();

  /** Writes that nobody waits for any more, and that may still land. */
  private final List<Request> strays = new ArrayList<>();

  private final PriorityQueue<Mail> mails =
      new PriorityQueue<>(Comparator.comparingLong(Mail::time).thenComparingLong(Mail::number));
  private long now;
  private long posted;

  private record Request(int table, Put put, CompletableFuture<Void> answer) {}

  private record Mail(long time, long number, Runnable action) {}

  Network(Dice dice, Trace trace, BiConsumer<Integer, Put> hbase, Runnable whileBlocked) {
    this.dice = dice;
    this.trace = trace;
    this.hbase = hbase;
    this.whileBlocked = whileBlocked;
    this.failPercent = dice.oneOf(0, 15, 40);
  }

  @Override
  public CompletableFuture<?> send(int table, Put put) {
    Request request = new Request(table, put, new CompletableFuture<>());
    flying.add(request);
    return request.answer();
  }

  @Override
  public long now() {
    return now;
  }

  @Override
  public void post(long delayNanos, Runnable action) {
    mails.add(new Mail(now + Math.max(0, delayNanos), posted++, action));
  }

  @Override
  public void runNext() {
    whileBlocked.run();
    if (!step()) {
      throw new Violation(Violation.Kind.STUCK, "a sink waits, and nothing is under way");
    }
  }

  /** Lets one thing happen, and returns whether the sinks had anything under way. */
  boolean step() {
    if (!strays.isEmpty() && dice.percent(10)) {
      landStray();
    }
    if (!flying.isEmpty() && (mails.isEmpty() || dice.percent(60))) {
      answer(flying.remove(dice.below(flying.size())));
      return true;
    }
    Mail mail = mails.poll();
    if (mail != null) {
      now = Math.max(now, mail.time());
      mail.action().run();
    }
    return mail != null;
  }

  private void answer(Request request) {
    boolean fails = dice.percent(failPercent);
    if (!fails || dice.percent(30)) {
      land(Trace.Event.WRITE, request);
    }
    // HBase's client retries by itself, so even a write that succeeds may have a copy under way.
    if (dice.percent(fails ? 50 : failPercent / 4)) {
      strays.add(request);
    }
    if (fails) {
      trace.add(Trace.Event.FAILED_WRITE, () -> text(request));
      request.answer().completeExceptionally(TIMEOUT);
    } else {
      request.answer().complete(null);
    }
  }

  private void landStray() {
    land(Trace.Event.LATE_WRITE, strays.remove(dice.below(strays.size())));
  }

  private void land(Trace.Event event, Request request) {
    trace.add(event, () -> text(request));
    hbase.accept(request.table(), request.put());
  }

  private static String text(Request request) {
    return request.table() == 0 ? Trace.text(request.put()) : "a dead letter";
  }

  /** The tasks die. What they had sent may still arrive. */
  void crash() {
    flying.stream().filter(request -> dice.percent(70)).forEach(strays::add);
    flying.clear();
    mails.clear();
  }

  void landStrays() {
    while (!strays.isEmpty()) {
      landStray();
    }
  }
}
