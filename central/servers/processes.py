"""Runs the servers of a site as children of this process."""

import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil
from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure

from biostation.central.servers.site import DATABASE, LOOPBACK, Site, is_free
from biostation.core.errors import BiostationError

START_DEADLINE_S = 180.0
STOP_DEADLINE_S = 30.0
LOOK_EVERY_S = 0.1


class Server(ABC):
    """Entering it returns once the server answers."""

    name: ClassVar[str]

    def __init__(self, site: Site, prefix: Path) -> None:
        self.site = site
        self.processes: list[subprocess.Popen[bytes]] = []
        self._programs = prefix / "bin"
        self._log_file = site.folder / f"{self.name.lower()}.log"

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @abstractmethod
    def start(self) -> None: ...

    def check(self) -> None:
        if any(process.poll() is not None for process in self.processes):
            raise self._failure("has stopped")

    def stop(self) -> None:
        for process in reversed(self.processes):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_DEADLINE_S)
        self.kill()

    def kill(self) -> None:
        """As a crash would."""
        while self.processes:
            process = self.processes.pop()
            if process.poll() is None:
                family = psutil.Process(process.pid).children(recursive=True)
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                self._await_death(family)

    def _await_death(self, family: list[psutil.Process]) -> None:
        """Their ports are free only then. In a container, nobody may ever reap them."""
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
                while member.status() != psutil.STATUS_ZOMBIE or member.num_threads() > 1:
                    time.sleep(LOOK_EVERY_S)

    def _spawn(self, program: str, *arguments: str, **variables: str) -> None:
        search_path = f"{self._programs}{os.pathsep}{os.defpath}"
        with self._log_file.open("ab") as log:
            process = subprocess.Popen(
                [self._programs / program, *arguments],
                env={"PATH": search_path, "HOME": str(self.site.folder), "LANG": "C.UTF-8", **variables},
                cwd=self.site.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)

    def _require_free(self, *ports: int) -> None:
        for port in (port for port in ports if not is_free(port)):
            remedy = "If these servers run already, use them. Otherwise stop the program that has the port."
            raise BiostationError(f"{self.name} cannot start: port {port} is taken", remedy)

    def _await(self, ready: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + START_DEADLINE_S
        while not ready():
            self.check()
            if time.monotonic() > deadline_s:
                raise self._failure("does not answer")
            time.sleep(LOOK_EVERY_S)

    def _failure(self, what: str) -> BiostationError:
        return BiostationError(f"{self.name} {what}", f"See {self._log_file}.")


class Mongo(Server):
    name = "MongoDB"

    def start(self) -> None:
        port = self.site.plan.ports.mongo
        self._require_free(port)
        self._spawn("mongod", "--config", "mongod.conf")
        self._await(lambda: _listens(port))
        with MongoClient[Any](self.site.mongo_uri(None)) as stranger:
            if "setName" not in stranger.admin.command("hello"):
                members = [{"_id": 0, "host": f"{LOOPBACK}:{port}"}]
                with suppress(OperationFailure):  # a restarted server may not have read its own set-up yet
                    stranger.admin.command("replSetInitiate", {"_id": DATABASE, "members": members})
            self._await(lambda: _is_primary(stranger))
            with suppress(OperationFailure):  # MongoDB lets a local stranger make the first account, and no other
                stranger.admin.command("createUser", "admin", pwd=self.site.plan.root_password, roles=["root"])
        with MongoClient[Any](self.site.mongo_uri("admin")) as admin:
            if not admin.admin.command("usersInfo", "worker")["users"]:
                roles = [{"role": "readWrite", "db": DATABASE}]
                admin.admin.command("createUser", "worker", pwd=self.site.plan.worker_password, roles=roles)


class Rabbit(Server):
    name = "RabbitMQ"

    def start(self) -> None:
        folder, ports = self.site.folder, self.site.plan.ports
        self._require_free(ports.epmd, ports.erlang, ports.amqp, ports.mqtt, ports.management)
        mapper = {"ERL_EPMD_ADDRESS": LOOPBACK, "ERL_EPMD_PORT": str(ports.epmd)}
        self._spawn("epmd", **mapper)  # or Erlang starts one that outlives it
        self._await(lambda: _listens(ports.epmd))
        self._spawn(
            "rabbitmq-server",
            **mapper,
            ERL_AFLAGS="-kernel inet_dist_use_interface {127,0,0,1}",
            RABBITMQ_NODENAME="biostation@localhost",
            RABBITMQ_DIST_PORT=str(ports.erlang),
            RABBITMQ_CONFIG_FILE=str(folder / "rabbitmq.conf"),
            RABBITMQ_ENABLED_PLUGINS_FILE=str(folder / "enabled_plugins"),
            RABBITMQ_MNESIA_BASE=str(folder / "rabbitmq"),
            RABBITMQ_LOG_BASE=str(folder),
            RABBITMQ_LOGS="-",
        )
        self._await(lambda: all(map(_listens, (ports.amqp, ports.mqtt, ports.management))))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _is_primary(client: MongoClient[Any]) -> bool:
    try:
        return bool(client.admin.command("hello")["isWritablePrimary"])
    except ConnectionFailure:
        return False
