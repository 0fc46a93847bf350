package io.sluice.source.kafka;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * How far the job has read one partition.
 *
 * @param topicId Kafka's id, which a topic that is made again under the same name does not keep
 * @param next the first offset that the job has not passed, or {@link #LOG_START}
 * @param afterMessage one past the last message. Up to {@code next} there are only transaction
 *     markers and aborted messages, whose expiry loses nothing
 * @param epoch the leader epoch of the last message, by which a broker tells whether its log still
 *     has it; or {@link #NO_EPOCH}
 * @param completeAt the job has missed no delete from before this time, as it began then or has
 *     read all that the partition had then; or {@link #NOT_BEGUN}
 */
record Bookmark(
    TopicPartition partition,
    String topicId,
    long next,
    long afterMessage,
    int epoch,
    long completeAt)
    implements Serializable {
  /** Wherever the log starts when reading begins. */
  static final long LOG_START = KafkaPartitionSplit.EARLIEST_OFFSET;

  static final int NO_EPOCH = -1;
  static final long NOT_BEGUN = 0;

  /** What brokers before Kafka 2.8 give for every topic. */
  private static final String NO_ID = Uuid.ZERO_UUID.toString();

  Bookmark(TopicPartition partition, String topicId, long next, long afterMessage, int epoch) {
    this(partition, topicId, next, afterMessage, epoch, NOT_BEGUN);
  }

  static Bookmark at(TopicPartition partition, String topicId, long offset) {
    return new Bookmark(partition, topicId, offset, offset, NO_EPOCH);
  }

  /** Returns whether the topic of that id is gone, given the id that its name has now, if any. */
  static boolean isGone(String id, @Nullable String now) {
    return !id.equals(NO_ID) && !NO_ID.equals(now) && !id.equals(now);
  }

  String topic() {
    return partition.topic();
  }

  Bookmark movedTo(long offset) {
    return at(partition, topicId, offset).completeAt(completeAt);
  }

  Bookmark completeAt(long time) {
    return new Bookmark(partition, topicId, next, afterMessage, epoch, time);
  }

  Bookmark pastMessage(long offset, int itsEpoch) {
    return new Bookmark(partition, topicId, offset + 1, offset + 1, itsEpoch, completeAt);
  }

  Bookmark passedTo(long offset) {
    if (offset <= next) {
      return this;
    }
    return epoch == NO_EPOCH
        ? movedTo(offset)
        : new Bookmark(partition, topicId, offset, afterMessage, epoch, completeAt);
  }

  void write(DataOutput out) throws IOException {
    out.writeUTF(partition.topic());
    out.writeInt(partition.partition());
    out.writeUTF(topicId);
    out.writeLong(next);
    out.writeLong(afterMessage);
    out.writeInt(epoch);
  }

  static Bookmark read(DataInput in) throws IOException {
    TopicPartition partition = new TopicPartition(in.readUTF(), in.readInt());
    return new Bookmark(partition, in.readUTF(), in.readLong(), in.readLong(), in.readInt());
  }
}
