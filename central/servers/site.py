"""The servers' folder: certificates, passwords, configuration and data."""

import random
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Literal, Self
from urllib.parse import urlencode

from pydantic import Field

from biostation.central.servers.certificates import write_certificates
from biostation.core.settings.http import HostName, is_loopback
from biostation.core.storage import write_atomically
from biostation.core.validation import Strict

LOOPBACK = "127.0.0.1"
DATABASE = "biostation"
PLAN_FILE = "servers.json"
SPARE_PORTS = range(20_000, 32_000)  # below those that outgoing connections take


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


class Ports(Strict):
    mqtt: int = 8883
    amqp: int = 5671
    management: int = 15671
    mongo: int = 27017
    epmd: int = 4369  # this and the next are Erlang's own, and never leave loopback
    erlang: int = 25672

    @classmethod
    def free(cls) -> Self:
        candidates = filter(is_free, random.SystemRandom().sample(SPARE_PORTS, len(SPARE_PORTS)))
        return cls(**dict(zip(cls.model_fields, candidates, strict=False)))


class Plan(Strict):
    format: Literal[1] = 1
    host: HostName = LOOPBACK  # by which stations and workers know this machine
    ports: Ports = Ports()
    admin_password: str = Field(default_factory=secrets.token_hex, repr=False)  # RabbitMQ's
    root_password: str = Field(default_factory=secrets.token_hex, repr=False)  # MongoDB's
    worker_password: str = Field(default_factory=secrets.token_hex, repr=False)


@dataclass(frozen=True)
class Site:
    folder: Path
    plan: Plan

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder.absolute(), Plan.model_validate_json((folder / PLAN_FILE).read_bytes()))

    @classmethod
    def create(cls, folder: Path, plan: Plan) -> Self:
        """The configuration files are written only here. From then on they are the administrator's."""
        site = cls(folder.absolute(), plan)
        write_certificates(site.authority_file, folder / "server.pem", {plan.host, LOOPBACK})
        listen = LOOPBACK if is_loopback(plan.host) else "0.0.0.0"
        values = plan.ports.model_dump() | {"listen": listen, "admin_password": plan.admin_password}
        for name in ("rabbitmq.conf", "mongod.conf"):
            template = Template(Path(__file__).with_name(name).read_text())
            write_atomically(folder / name, template.substitute(values, folder=site.folder).encode())
        write_atomically(folder / "enabled_plugins", b"[rabbitmq_mqtt,rabbitmq_management].\n")
        write_atomically(folder / "mongod.key", secrets.token_hex().encode())
        (folder / "mongod").mkdir(exist_ok=True)
        write_atomically(folder / PLAN_FILE, plan.model_dump_json(indent=2).encode())
        return site

    @property
    def authority_file(self) -> Path:
        return self.folder / "ca.pem"

    def mongo_uri(self, account: Literal["admin", "worker"] | None, database: str = DATABASE) -> str:
        password = self.plan.root_password if account == "admin" else self.plan.worker_password
        login = f"{account}:{password}@" if account else ""
        options = {"authSource": "admin", "tls": "true", "tlsCAFile": self.authority_file, "directConnection": "true"}
        host = self.plan.host if account == "worker" else LOOPBACK
        return f"mongodb://{login}{host}:{self.plan.ports.mongo}/{database}?{urlencode(options)}"
