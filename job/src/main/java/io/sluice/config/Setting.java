package io.sluice.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A value of the file that knows its name and line, so that every error can give them. */
public final class Setting {
  /** Words a line of the file. */
  private final IntFunction<String> place;

  private final Variables variables;
  private final String path;
  private final int line;
  private final Node node;

  Setting(IntFunction<String> place, Variables variables, Node root) {
    this(place, variables, "", root, root);
  }

  private Setting(
      IntFunction<String> place, Variables variables, String path, Node start, Node node) {
    this.place = place;
    this.variables = variables;
    this.path = path;
    this.line = start.getStartMark().getLine() + 1;
    this.node = node;
  }

  public String where() {
    return place.apply(line);
  }

  /** Returns an error whose sentence begins with this setting's name. */
  public ConfigException error(String predicate) {
    String end = predicate.endsWith(".") || predicate.endsWith("?") ? "" : ".";
    return new ConfigException(
        where(), (path.isEmpty() ? "the file" : path) + " " + predicate + end);
  }

  /** Returns the text as it was written, whatever YAML would take it for, with variables filled. */
  public String rawText() {
    if (!(node instanceof ScalarNode scalar)) {
      throw error(
          "must be a single value, not a list or a map. Put it in quotes if it starts with [ or {");
    }
    try {
      return variables.fill(scalar.getValue());
    } catch (IllegalArgumentException e) {
      throw error(String.valueOf(e.getMessage()));
    }
  }

  /** Returns text that is not empty, without spaces around it. */
  public String text() {
    String text = rawText().strip();
    if (text.isEmpty()) {
      throw error("is empty. Give it a value");
    }
    return text;
  }

  /** Reads the text with a parser, whose {@link IllegalArgumentException} ends the sentence. */
  public <T> T as(Function<String, T> parser) {
    String text = text();
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw error("has '" + text + "', which " + e.getMessage());
    }
  }

  /** Returns a path, which is relative to the file's folder. */
  public Path path() {
    return variables.folder().resolve(text());
  }

  /** Returns the key in the variable or the file that it names. */
  EncryptionKey encryptionKey() {
    String named = text();
    if (!named.matches("env:[A-Za-z_][\\w.-]*|file:.+")) {
      // What was given may be the key, so it is not quoted.
      throw error("takes the place of the key, not the key. Write env:NAME or file:PATH");
    }
    String key;
    try {
      key = variables.fill("${" + named.replaceFirst("^env:", "") + "}");
    } catch (IllegalArgumentException absent) {
      key = "";
    }
    return new EncryptionKey(named, where(), key.isBlank() ? null : new Secret(key.strip()));
  }

  /** Returns the items of a list that is not empty; a single value is a list of one. */
  public List<Setting> list() {
    if (!(node instanceof SequenceNode sequence)) {
      return List.of(this);
    }
    if (sequence.getValue().isEmpty()) {
      throw error("is empty. Give it at least one entry");
    }
    return sequence.getValue().stream()
        .map(item -> new Setting(place, variables, path, item, item))
        .toList();
  }

  /** Returns a list of column names, none of them twice. */
  public List<Setting> columns() {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Setting column : list()) {
      if (column.node.equals(node) && column.text().contains(",")) {
        throw column.error("has a comma in a column's name. List several columns as [a, b]");
      }
      if (!seen.add(column.text())) {
        throw column.error("names " + column.text() + " twice. Keep one of them");
      }
    }
    return list();
  }

  /** Returns whether it has entries of its own. */
  public boolean isMap() {
    return node instanceof MappingNode;
  }

  /** Returns the entries of a map, in the file's order. */
  Map<String, Setting> entries() {
    if (node.getTag().equals(Tag.NULL)) {
      return Map.of();
    }
    if (!(node instanceof MappingNode mapping)) {
      throw error("must be a map. Write its entries as `key: value`, indented below it");
    }
    Map<String, Setting> entries = new LinkedHashMap<>();
    for (NodeTuple entry : mapping.getValue()) {
      Node key = entry.getKeyNode();
      String name = new Setting(place, variables, path, key, key).text();
      String child = path.isEmpty() ? name : path + "." + name;
      Setting setting = new Setting(place, variables, child, key, entry.getValueNode());
      Setting first = entries.putIfAbsent(name, setting);
      if (first != null) {
        throw setting.error("is repeated; it is also on line " + first.line + ". Keep one of them");
      }
    }
    return entries;
  }

  /** Returns the entries of a map as text. */
  Map<String, String> texts() {
    Map<String, String> texts = new LinkedHashMap<>();
    entries().forEach((name, setting) -> texts.put(name, setting.rawText()));
    return texts;
  }

  /** Returns a map that may have those keys and no others. */
  Section section(Keys keys) {
    return new Section(this, entries(), keys.names());
  }
}
