"""The real MongoDB and RabbitMQ, with TLS and accounts. They are installed if need be."""

import secrets
import shutil

import pytest

from biostation.central.servers.processes import Mongo, Rabbit
from biostation.central.servers.programs import install, programs_prefix
from biostation.central.servers.site import Plan, Ports, Site

PREFIX = programs_prefix()  # before any test moves the user's folders


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One xdist worker gets all the tests of the servers, so each starts once and no test kills another's."""
    for item in items:
        values = getattr(item, "callspec", None) and item.callspec.params.values()
        needs_servers = "server_site" in item.fixturenames or any(v == "mongo" for v in values or () if type(v) is str)
        item.add_marker(pytest.mark.xdist_group("servers" if needs_servers else item.nodeid.partition("::")[0]))


@pytest.fixture(scope="session")
def server_site(tmp_path_factory):
    if not (PREFIX.exists() or shutil.which("micromamba")):  # .ci/run insists on it
        pytest.skip("RabbitMQ and MongoDB are installed by micromamba, which is not on the PATH")
    return Site.create(tmp_path_factory.mktemp("servers"), Plan(ports=Ports.free()))


@pytest.fixture(scope="session")
def mongo_server(server_site):
    with Mongo(server_site, install(PREFIX)) as server:
        yield server


@pytest.fixture(scope="session")
def rabbit_server(server_site):
    with Rabbit(server_site, install(PREFIX)) as server:
        yield server


@pytest.fixture(scope="session")
def mongo_uri(mongo_server):
    """Of an account that may make databases. Each test names its own."""
    return mongo_server.site.mongo_uri("admin")


@pytest.fixture
def mongo_url(mongo_server):
    """Of a new database."""
    return mongo_server.site.mongo_uri("admin", f"test_{secrets.token_hex(6)}")
