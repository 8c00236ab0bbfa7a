"""What the broker and the database get to see."""

import base64
from contextlib import contextmanager

import bson
import numpy as np
import pika
from pika.adapters.thread_safe_connection import Connection
from pymongo import MongoClient

from biostation.central import codec
from biostation.edge.verifier.decision import Presentation
from biostation.edge.verifier.enrolment import enrolment_probes
from biostation.edge.verifier.models import ModelStore
from tests.people import enrolment_of, visit_of
from tests.running_station import wait_for

NAME = "Aurelia Quennell-Vance"
PIECE_BYTES = 24


def pieces(arrays):
    """A telling stretch from the middle of each array, as it lies in memory."""
    middles = (np.ascontiguousarray(array).tobytes()[array.nbytes // 16 * 8 :][:PIECE_BYTES] for array in arrays)
    return [piece for piece in middles if len(set(piece)) > PIECE_BYTES // 2]


@contextmanager
def overheard(access):
    """All that passes the exchanges of the test's own broker, with its routing keys and headers."""
    login, traffic = pika.PlainCredentials(access.administrator.username, access.administrator.password), []
    tls = pika.SSLOptions(access.tls(), access.host)
    with Connection(pika.ConnectionParameters(access.host, access.amqp_port, "/", login, ssl_options=tls)) as link:
        channel = link.channel()
        channel.queue_declare("overheard", exclusive=True)
        for exchange in ("amq.topic", "amq.fanout", "amq.headers", "amq.match"):
            channel.queue_bind("overheard", exchange, "#")
        channel.basic_consume("overheard", lambda _, *got: traffic.append(repr(got[:2]).encode() + got[2]), True)
        yield traffic
        channel.basic_publish("amq.fanout", "", b"the end")
        wait_for(lambda: any(each.endswith(b"the end") for each in traffic))


def test_the_traffic_and_the_database_hold_no_name_feature_or_template(deployment, station, mongo_uri, server_site):
    with overheard(deployment.centre.access) as traffic:
        station.enrol(NAME, enrolment_of(5), id_checked=True, consent=True, distinct=True)
        assert station.verify(NAME, visit_of(5)).accepted
        assert station.export(NAME).record.name == NAME
        station.keeper(NAME).note("verify session", NAME, {"about": NAME})
        station.keeper(NAME).close()
    for direction in ("up", "down"):
        assert sum(f"{station.home.folder.name}.{direction}".encode() in each for each in traffic) >= 5

    with MongoClient(mongo_uri) as root:
        database = root.get_default_database()
        collections = [*map(database.get_collection, database.list_collection_names())]
        logged = root.local["oplog.rs"].find().sort("$natural", -1).limit(200)
        dump = b"".join(map(bson.encode, [*logged, *(each for held in collections for each in held.find())]))
    given = [Presentation(trait, sample, trait) for trait, sample in visit_of(5).items()]
    probes = enrolment_probes(ModelStore(station.home.folder), given)
    features = pieces(array for probe in probes for array in probe.features.arrays.values())
    templates = pieces(array for held in deployment.centre.home.vault.templates(NAME) for array in held.arrays.values())
    assert min(len(features), len(templates)) >= 3
    assert all(piece in codec.encode(probes) for piece in features)  # the search would find them unsealed
    assert sum(map(len, traffic)) > len(codec.encode(probes))

    names = [
        NAME.encode(),
        NAME.encode("utf-16-le"),
        NAME.encode().hex().encode(),
        base64.b64encode(NAME.encode())[:-4],
    ]
    logs = [path.read_bytes() for path in (deployment.log_file, *server_site.folder.glob("*.log"))]
    for seen in (b"".join(traffic), dump, *logs):
        assert not [secret for secret in names + features + templates if secret in seen]
