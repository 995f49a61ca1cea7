"""Kafka's clients as the log's reader, writer and membership."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from firstwire.errors import SettingsError, UnavailableError
from firstwire.settings import Settings
from firstwire_services.runtime.log import Interrupted, Offsets, Partition, Record
from firstwire_services.runtime.topics import MAX_MESSAGE_BYTES

Result = TypeVar("Result")

ANSWER_MS = 10_000  # how long a request waits for a broker that has gone quiet
TRANSACTION_MS = 20_000  # how long a dead writer that nobody replaces can hold up its topics' readers
SESSION_MS = 6_000  # how long a dead worker keeps its slots; the least that brokers allow by default
BATCH_BYTES = 900_000
FETCH_BYTES = 4 << 20  # from a partition; enough for a full batch of work, since each ends in a commit
_DENIED = (
    errors.AuthorizationError,
    errors.InvalidReplicationFactorError,
    errors.PolicyViolationError,
    errors.MessageSizeTooLargeError,
)


class _Complaints(logging.Handler):
    """The client logs why a connection failed, and raises only that it timed out."""

    latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        # The next attempt may be cut off with no reason given, which must not hide this one.
        if record.getMessage().startswith("Bootstrap connection") and "Authentication" not in self.latest:
            self.latest = record.getMessage().partition("failed: ")[2].partition(" (backoff")[0]


complaints = _Complaints()
logging.getLogger("kafka").addHandler(complaints)
logging.getLogger("kafka").setLevel(logging.WARNING)
logging.getLogger("kafka").propagate = False


class Cluster:
    """How to reach a desk's topics."""

    def __init__(self, settings: Settings) -> None:
        log, self.address, self.desk = settings.log, settings.broker or "", settings.desk
        if log.sasl and not (log.username and log.password):
            raise SettingsError("log.sasl needs log.username and log.password.")
        tls = log.tls or log.tls_ca or log.tls_certificate
        self.options = {
            "bootstrap_servers": [each.strip() for each in self.address.split(",")],
            "bootstrap_timeout_ms": 4000,
            "request_timeout_ms": ANSWER_MS,
            "reconnect_backoff_max_ms": 1000,
            "security_protocol": ("SASL_" if log.sasl else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_cafile": log.tls_ca,
            "ssl_certfile": log.tls_certificate,
            "ssl_keyfile": log.tls_key,
            "sasl_mechanism": log.sasl,
            "sasl_plain_username": log.username,
            "sasl_plain_password": log.password,
        }

    def name(self, topic: str) -> str:
        return f"{self.desk}.{topic}"

    def locate(self, partition: Partition) -> TopicPartition:
        return TopicPartition(self.name(partition[0]), partition[1])

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except _DENIED as error:
            raise UnavailableError(f"Kafka at {self.address} refuses: {error}") from error
        except (errors.KafkaError, TimeoutError) as error:
            raise Interrupted(f"Kafka at {self.address}: {str(error) or 'no answer'}") from error

    def _client(self, kind: Any, **options: Any) -> Any:
        return kind(**self.options, metrics_enabled=False, allow_auto_create_topics=False, **options)

    def consumer(self, **options: Any) -> Any:
        defaults = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
        return self._client(
            KafkaConsumer, enable_auto_commit=False, max_poll_records=1 << 30, **defaults, **options
        )

    def producer(self, **options: Any) -> Any:
        return self._client(
            KafkaProducer,
            linger_ms=1000,  # nothing waits for this: every batch of sends ends in a flush
            batch_size=BATCH_BYTES,
            max_request_size=MAX_MESSAGE_BYTES + BATCH_BYTES,
            max_block_ms=ANSWER_MS,
            delivery_timeout_ms=TRANSACTION_MS,
            retry_backoff_ms=20,
            **options,
        )

    def send(self, producer: Any, records: Sequence[Record]) -> int:
        """Wait until every record is stored. Returns the last one's offset."""
        sent = [
            producer.send(
                self.name(each.topic),
                each.value,
                None if each.key is None else each.key.encode(),
                partition=each.partition,
            )
            for each in records
        ]
        producer.flush(TRANSACTION_MS / 1000)
        if failed := next((future for future in sent if not future.succeeded()), None):
            raise failed.exception or TimeoutError
        return int(sent[-1].value.offset)

    def received(self, batches: dict[TopicPartition, list[Any]]) -> list[Record]:
        records = []
        for place, batch in batches.items():
            topic = place.topic.removeprefix(self.name(""))
            for each in batch:
                key = None if each.key is None else each.key.decode(errors="replace")
                records.append(
                    Record(topic, place.partition, key, each.value, each.offset, each.timestamp / 1000)
                )
        return records


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """For the client's calls that would wait for ever on a broker that is gone."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result(seconds)


def discard(client: Any) -> None:
    """Close a client without waiting for a broker that may be gone."""
    if sys.is_finalizing():  # no thread can start now, and the sockets are about to close anyway
        return
    if isinstance(client, KafkaProducer):
        client._sender.force_close()  # `close` alone gives up, and goes on sending, if records are unsent
    with suppress(errors.KafkaError, TimeoutError):
        within(2, client.close)


class KafkaReader:
    def __init__(self, cluster: Cluster, offsets: Offsets) -> None:
        self.cluster = cluster
        self.places = {each: cluster.locate(each) for each in offsets}
        self.paused: set[Partition] = set()
        with cluster.explained():
            self.consumer = cluster.consumer(fetch_max_wait_ms=1000, max_partition_fetch_bytes=FETCH_BYTES)
            self.consumer.assign(list(self.places.values()))
            for each, offset in offsets.items():
                self.consumer.seek(self.places[each], offset)

    def poll(self, timeout: float, paused: Collection[Partition] = ()) -> list[Record]:
        with self.cluster.explained():
            self.consumer.resume(*(self.places[each] for each in self.paused.difference(paused)))
            self.paused = set(paused)
            self.consumer.pause(*(self.places[each] for each in paused))
            return self.cluster.received(self.consumer.poll(timeout * 1000))

    def close(self) -> None:
        discard(self.consumer)


class KafkaWriter:
    def __init__(self, cluster: Cluster, name: str) -> None:
        self.cluster, self.name, self.failed = cluster, name, False
        with cluster.explained():
            self.producer = cluster.producer(
                transactional_id=cluster.name(name), transaction_timeout_ms=TRANSACTION_MS
            )
        with self._once():
            self.producer.init_transactions()

    @contextmanager
    def _once(self) -> Iterator[None]:
        # After some errors the client takes a new epoch by itself, which would let a zombie write again.
        if self.failed:
            raise Interrupted(f"{self.name} may have been taken over.")
        try:
            with self.cluster.explained():
                yield
        except BaseException:
            self.failed = True
            self.close()
            raise

    def commit(self, records: Sequence[Record]) -> int:
        with self._once():
            self.producer.begin_transaction()
            offset = self.cluster.send(self.producer, records)
            within(ANSWER_MS / 1000, self.producer.commit_transaction)
        return offset

    def close(self) -> None:
        discard(self.producer)


class KafkaMembership(ConsumerRebalanceListener):  # type: ignore[misc]
    """A consumer group that shares out the partitions of a service's state topic, and reads nothing."""

    def __init__(self, cluster: Cluster, service: str, topic: str) -> None:
        self.cluster, self.joined, self.closing = cluster, False, False
        self.failure: Exception | None = None
        self.mine: set[int] = set()
        with cluster.explained():
            self.consumer = cluster.consumer(
                group_id=cluster.name(service),
                client_id=f"firstwire-{time.time_ns()}",  # members sort by it, so a newcomer is the standby
                partition_assignment_strategy=[RoundRobinPartitionAssignor],
                session_timeout_ms=SESSION_MS,
                retry_backoff_ms=250,  # also how long an idle poll sleeps
                heartbeat_interval_ms=1000,
                max_poll_interval_ms=20_000,
            )
            self.consumer.subscribe([cluster.name(topic)], listener=self)
        self.thread = threading.Thread(target=self._take_part, name=f"{service} member", daemon=True)
        self.thread.start()

    def on_partitions_revoked(self, _revoked: Collection[TopicPartition]) -> None:
        """Work goes on through a rebalance: most slots come straight back."""
        # A rebalance that new metadata set off is otherwise forgotten if it outlasts one poll.
        self.consumer._coordinator.request_rejoin()

    def on_partitions_lost(self, _lost: Collection[TopicPartition]) -> None:
        self.mine, self.joined = set(), False

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self.consumer.pause(*assigned)
        for place in assigned:
            self.consumer.seek(place, 0)
        self.mine, self.joined = {place.partition for place in assigned}, True

    def _take_part(self) -> None:
        # Without a pause: the client drops a rebalance that completes between two polls.
        try:
            with self.cluster.explained():
                while not self.closing:
                    self.consumer.poll(500)
        except Exception as error:
            self.failure = error
        discard(self.consumer)

    def slots(self) -> set[int]:
        if self.failure:
            raise self.failure
        return self.mine

    def close(self) -> None:
        self.closing = True
        self.thread.join(3)
