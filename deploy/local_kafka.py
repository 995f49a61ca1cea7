"""Runs one Apache Kafka broker on loopback, from Apache's Maven artifacts. Needs Java 17 and Maven."""

import argparse
import base64
import fcntl
import itertools
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

VERSION = "4.1.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firstwire"
ARTIFACTS = (
    ("org.apache.kafka", "kafka_2.13", VERSION),
    ("org.apache.logging.log4j", "log4j-slf4j-impl", "2.24.3"),
)
# The broker shares a small machine with the services: one collector thread, and no optimising compiler.
JAVA = (
    "java",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.apache.logging.log4j.level=WARN",
)
SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "broker.heartbeat.interval.ms": 500,  # with the next: a killed broker may come back at once
    "broker.session.timeout.ms": 3000,
    "num.network.threads": 2,
    "num.io.threads": 2,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
    "socket.send.buffer.bytes": -1,
    "socket.receive.buffer.bytes": -1,
}


def missing_tools() -> list[str]:
    needed = ["java"] if (CACHE / f"kafka-{VERSION}").exists() else ["java", "mvn"]
    return [tool for tool in needed if not shutil.which(tool)]


def jars() -> Path:
    folder = CACHE / f"kafka-{VERSION}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "kafka.lock").open("w") as lock, tempfile.TemporaryDirectory(dir=CACHE) as draft:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Fetching Kafka {VERSION} into {folder}", file=sys.stderr)
            named = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
            dependencies = "".join(f"<dependency>{named.format(*each)}</dependency>" for each in ARTIFACTS)
            Path(draft, "pom.xml").write_text(
                f"<project><modelVersion>4.0.0</modelVersion>{named.format('firstwire', 'broker', 1)}"
                f"<dependencies>{dependencies}</dependencies></project>"
            )
            fetch = [
                "mvn",
                "--quiet",
                "--batch-mode",
                "dependency:copy-dependencies",
                "-DoutputDirectory=jars",
            ]
            subprocess.run(fetch, cwd=draft, check=True)
            Path(draft, "jars").rename(folder)
    return folder


_ports = itertools.cycle(random.SystemRandom().sample(range(15_000, 32_000), 2000))


def free_port() -> int:
    """From below the ports that outgoing connections take, and not one just given to a slow starter."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_ports)))
            return port


def prepare(port: int, folder: Path, extra: dict[str, str] | None = None) -> list[str]:
    """Configure a broker in `folder`, keeping any data that is there. Returns its command."""
    controller = f"127.0.0.1:{free_port()}"
    extra = dict(extra or {})
    listeners = ",".join(filter(None, [f"PLAINTEXT://127.0.0.1:{port}", extra.pop("listeners", None)]))
    places = {
        "controller.quorum.voters": f"1@{controller}",
        "listeners": f"{listeners},CONTROLLER://{controller}",
        "advertised.listeners": listeners,
        "log.dirs": (folder / "data").resolve(),
    }
    properties = SINGLE_NODE | places | extra
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "server.properties"
    file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    java = [*JAVA, "-cp", f"{jars()}/*"]
    if not (folder / "data" / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        formatter = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "--config", str(file)]
        subprocess.run([*java, *formatter], check=True, stdout=subprocess.DEVNULL)
    return [*java, "kafka.Kafka", str(file)]


class Broker:
    """A broker in the background, for tests and benchmarks."""

    def __init__(self, folder: Path, extra: dict[str, str] | None = None) -> None:
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.command = prepare(self.port, folder, extra)
        self.start()

    def start(self) -> None:
        with (self.folder / "broker.log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise RuntimeError(f"Kafka did not start:\n{(self.folder / 'broker.log').read_text()[-2000:]}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--data", type=Path, help="keeps the topics [default: .cache/kafka-PORT]")
    arguments = parser.parse_args()
    if missing := missing_tools():
        sys.exit(f"Install {' and '.join(missing)} first: Kafka needs Java 17, and Maven fetches it.")
    try:
        socket.create_server(("127.0.0.1", arguments.port)).close()
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {arguments.port}: {error}. Choose another with KAFKA_PORT.")
    folder = arguments.data or Path(".cache", f"kafka-{arguments.port}")
    try:
        command = prepare(arguments.port, folder)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed, as it says above.")
    print(f"Kafka {VERSION} is starting on 127.0.0.1:{arguments.port}, with its data in {folder}", flush=True)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
