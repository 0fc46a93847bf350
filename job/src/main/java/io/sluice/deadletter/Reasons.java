package io.sluice.deadletter;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Counts letters by reason. Reasons that differ only in a quoted value or a number are one. */
public final class Reasons {
  static final int MOST_GROUPS = 1000;
  private static final String OTHERS = "other reasons";

  /** An apostrophe, as in "the record's", has a letter before it and opens nothing. */
  public static final Pattern QUOTED = Pattern.compile("(?s)(?<!\\w)'.*?'(?=$|[\\s,;:.)])");

  /** Also a decimal or a time, but not the digits of a name such as UTF-8 or address2. */
  private static final Pattern NUMBER =
      Pattern.compile("(?<![\\w-])[-+]?\\d(?:[\\d.:TE+-]*\\d)?Z?(?!\\w)");

  private final Map<String, Group> groups = new HashMap<>();

  /**
   * The letters of one reason.
   *
   * @param reason as they all give it, or else with {@code '*'} and {@code N} where they may differ
   * @param example the reason of the newest
   * @param first the time of the oldest, in epoch milliseconds
   */
  public record Group(
      String reason, String example, long count, Set<String> tables, long first, long last) {}

  /** Returns a reason without its quoted values and numbers. */
  public static String pattern(String reason) {
    return NUMBER.matcher(QUOTED.matcher(reason).replaceAll("'*'")).replaceAll("N");
  }

  /** Counts a letter under that reason. */
  public void add(String reason, StoredLetter letter) {
    String own = pattern(reason);
    // A reason may hold a feed's text unquoted, and then there is no end of patterns.
    String pattern = groups.size() < MOST_GROUPS || groups.containsKey(own) ? own : OTHERS;
    Group known = groups.get(pattern);
    Set<String> tables = known == null ? new TreeSet<>() : known.tables();
    tables.addAll(letter.tables());
    long when = letter.when();
    groups.put(
        pattern,
        known == null
            ? new Group(reason, reason, 1, tables, when, when)
            : new Group(
                known.reason().equals(reason) ? reason : pattern,
                when > known.last() ? reason : known.example(),
                known.count() + 1,
                tables,
                Math.min(when, known.first()),
                Math.max(when, known.last())));
  }

  /** Returns the groups, the largest first. */
  public List<Group> groups() {
    return groups.values().stream()
        .sorted(Comparator.comparingLong(Group::count).reversed().thenComparing(Group::reason))
        .toList();
  }

  /** Returns how many letters were counted. */
  public long total() {
    return groups.values().stream().mapToLong(Group::count).sum();
  }
}
