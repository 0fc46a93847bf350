package io.sluice.steps;

import io.sluice.steps.SqlText.Node;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An expression of nothing but arithmetic and casts, whose result can be checked. Flink wraps an
 * integer that overflows and gives NULL for such a decimal, and has no setting to fail instead.
 *
 * @param operator one of {@code + - * /}, or CAST; empty for a column or a literal
 * @param argument a column's place among the expression's arguments, or -1
 */
record Arithmetic(
    String operator, List<Arithmetic> operands, int argument, @Nullable BigDecimal literal)
    implements Serializable {
  private static final String CAST = "CAST";
  private static final Arithmetic ZERO = new Arithmetic("", List.of(), -1, BigDecimal.ZERO);

  /** The operators, by rising precedence. */
  private static final List<List<String>> LEVELS = List.of(List.of("+", "-"), List.of("*", "/"));

  /** Returns null if the expression has anything else. The arguments' names are in lower case. */
  static @Nullable Arithmetic of(SqlText text, List<String> arguments) {
    return new Parser(arguments).factor(new ArrayDeque<>(List.of(text.tree())));
  }

  /** Returns whether Flink's result of a numeric type is not the true one, rounding aside. */
  boolean overflowed(@Nullable Object[] values, @Nullable Object result) {
    for (Object value : values) {
      if (value == null) {
        return false;
      }
    }
    BigDecimal given = exact(result);
    BigDecimal due =
        given == null ? null : (operator.equals(CAST) ? operands.get(0) : this).value(values);
    return result == null
        || (given != null
            && due != null
            && due.subtract(given).abs().compareTo(BigDecimal.ONE) > 0);
  }

  /** Returns null where Flink may round on the way, as it does in a division or a cast. */
  private @Nullable BigDecimal value(@Nullable Object[] values) {
    if (operands.size() < 2) {
      return argument >= 0 ? exact(values[argument]) : literal;
    }
    BigDecimal left = operands.get(0).value(values);
    BigDecimal right = operands.get(1).value(values);
    if (left == null || right == null) {
      return null;
    }
    return switch (operator) {
      case "+" -> left.add(right);
      case "-" -> left.subtract(right);
      case "*" -> left.multiply(right);
      default -> null;
    };
  }

  private static @Nullable BigDecimal exact(@Nullable Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    return value instanceof Number number && !(value instanceof Double || value instanceof Float)
        ? BigDecimal.valueOf(number.longValue())
        : null;
  }

  private record Parser(List<String> arguments) {
    @Nullable Arithmetic operation(Deque<Node> rest, int level) {
      if (level == LEVELS.size()) {
        return factor(rest);
      }
      Arithmetic left = operation(rest, level + 1);
      while (left != null && !rest.isEmpty() && isOperator(rest.getFirst(), LEVELS.get(level))) {
        String operator = rest.removeFirst().text();
        Arithmetic right = operation(rest, level + 1);
        left = right == null ? null : new Arithmetic(operator, List.of(left, right), -1, null);
      }
      return left;
    }

    @Nullable Arithmetic factor(Deque<Node> rest) {
      Node node = rest.pollFirst();
      if (node == null) {
        return null;
      } else if (node.kind() == Node.Kind.CALL) {
        return call(node);
      } else if (node.kind() == Node.Kind.COLUMN) {
        int place = arguments.indexOf(node.text().toLowerCase(Locale.ROOT));
        return place < 0 ? null : new Arithmetic("", List.of(), place, null);
      } else if (isOperator(node, List.of("-"))) {
        Arithmetic negated = factor(rest);
        return negated == null ? null : new Arithmetic("-", List.of(ZERO, negated), -1, null);
      }
      // A literal with an exponent is a DOUBLE.
      return node.text().matches("\\d*\\.?\\d+")
          ? new Arithmetic("", List.of(), -1, new BigDecimal(node.text()))
          : null;
    }

    private @Nullable Arithmetic call(Node node) {
      if (node.children().size() != 1) {
        return null;
      }
      Deque<Node> rest = new ArrayDeque<>(node.children().get(0).children());
      Arithmetic inner = operation(rest, 0);
      if (inner == null || node.text().isEmpty()) {
        return rest.isEmpty() ? inner : null;
      }
      return node.text().equals(CAST)
              && !rest.isEmpty()
              && isOperator(rest.getFirst(), List.of("AS"))
          ? new Arithmetic(CAST, List.of(inner), -1, null)
          : null;
    }

    private static boolean isOperator(Node node, List<String> operators) {
      return node.kind() == Node.Kind.OTHER && operators.contains(node.text());
    }
  }
}
