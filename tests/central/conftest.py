import itertools
from contextlib import ExitStack

import pytest

import biostation
from benchmarks.central.deployment import Deployment
from tests.people import USUAL_TRAITS, enrolment_of

_numbers = itertools.count()


@pytest.fixture(scope="session")
def deployment(server_site, mongo_server, rabbit_server, tmp_path_factory):
    """A test centre with one worker process."""
    with Deployment(tmp_path_factory.mktemp("deployment"), server_site, USUAL_TRAITS) as deployed:
        deployed.start_workers(1)
        yield deployed


@pytest.fixture
def new_home(deployment):
    """Makes the home of a new station that has joined the centre."""
    with ExitStack() as vaults:

        def make():
            home = deployment.add_station(f"branch-{next(_numbers)}")
            vaults.enter_context(home.vault)
            return home

        yield make


@pytest.fixture
def new_station(new_home):
    with ExitStack() as stations:

        def make():
            home = new_home()
            return stations.enter_context(biostation.Station(home.folder, key_file=home.vault.key_file))

        yield make


@pytest.fixture
def station(new_station):
    return new_station()


@pytest.fixture
def client(station):
    """Synthetic person 1, enrolled at the centre from `station`."""
    name = f"Wilhelmina Example {next(_numbers)}"
    station.enrol(name, enrolment_of(1), id_checked=True, consent=True, distinct=True)
    return name
