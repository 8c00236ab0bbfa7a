"""central.json: how the centre's workers and commands reach its two servers."""

import json
import ssl
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from biostation.central.servers.site import LOOPBACK, Site
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.settings.http import HostName
from biostation.core.validation import Strict, validated

ACCESS_NAME = "central.json"


class Login(Strict):
    username: str
    password: str = Field(repr=False)


class Access(Strict):
    format: Literal[1] = 1
    database_url: str = Field(repr=False)
    host: HostName  # the broker's
    mqtt_port: int
    amqp_port: int
    authority_file: Path
    worker: Login
    management_url: str
    administrator: Login | None = None  # a machine that only runs workers needs none

    @classmethod
    def of_site(cls, site: Site) -> Self:
        plan = site.plan
        return cls(
            database_url=site.mongo_uri("worker"),
            host=plan.host,
            mqtt_port=plan.ports.mqtt,
            amqp_port=plan.ports.amqp,
            authority_file=site.authority_file,
            worker=Login(username="worker", password=plan.worker_password),
            management_url=f"https://{LOOPBACK}:{plan.ports.management}",
            administrator=Login(username="admin", password=plan.admin_password),
        )

    @classmethod
    def read(cls, home: Path) -> Self:
        if not (path := home / ACCESS_NAME).exists():
            remedy = "Name the centre's folder with --home, or make one with `biostation central trial` or `init`."
            raise InputError(f"{home} is not a centre's home", remedy)
        try:
            return validated(cls, json.loads(read_text(path, most_megabytes=1)), str(path))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON: {error}", "Correct it and try again.") from None

    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.authority_pem())

    def authority_pem(self) -> str:
        return read_text(self.authority_file, most_megabytes=1)
