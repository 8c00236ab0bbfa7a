"""Prometheus metrics. Every label comes from the configuration or a fixed list, and none from a request."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from biostation.edge.mqtt import MqttLink
from biostation.edge.sessions.messages import SessionRecord
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.health import DeviceState
from biostation.workflows.service.checkup import Checkup
from biostation.workflows.service.health import health_of

DEVICE_FIGURES = (  # the field of DeviceHealth, its kind of metric, and the metric's name and meaning
    ("rate_hz", GaugeMetricFamily, "rate_hertz", "Measured readings a second"),
    ("sample_age_s", GaugeMetricFamily, "sample_age_seconds", "Age of the newest reading"),
    ("battery_percent", GaugeMetricFamily, "battery_percent", "Charge of a wireless device"),
    ("lost", CounterMetricFamily, "lost_readings", "Readings that never arrived"),
    ("restarts", CounterMetricFamily, "restarts", "Restarts of the device's process after a fault"),
)


class Metrics(Collector):
    def __init__(self, reception: Reception, mqtt: MqttLink, checkup: Checkup) -> None:
        self._reception, self._mqtt, self._checkup = reception, mqtt, checkup
        self._registry = CollectorRegistry()
        self._sessions = Counter(
            "biostation_sessions", "Stored results", ["kind", "outcome", "reason"], registry=self._registry
        )
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        reception.subscribe(self._count)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._of_station()
        yield from self._of_devices()

    def _count(self, record: SessionRecord | None) -> None:
        if record and (signed := record.ruling or record.signed):
            result = signed.result
            self._sessions.labels(result.kind, result.outcome, result.reason).inc()

    def _of_station(self) -> Iterator[Metric]:
        health = health_of(self._reception, self._mqtt, self._checkup.warnings)
        for name, meaning, value in (
            ("serving", "0 if the station hangs or cannot read its vault", health.serving),
            ("broker_connected", "1 while connected to the MQTT broker", health.broker_connected),
            ("broker_healthy", "1 while the broker acknowledges what is published", self._mqtt.healthy),
            ("outbox_depth", "Messages that await their receiver's acknowledgement", health.outbox_depth),
            ("clock_synchronised", "0 if the times in results may be wrong", health.clock_synchronised),
        ):
            yield GaugeMetricFamily(f"biostation_{name}", meaning, value)
        labels = ["subject", "check", "verdict"]
        warnings = GaugeMetricFamily("biostation_check_raised", "1 for each finding of the daily checks", labels=labels)
        for raised in {(each.subject, each.check, each.verdict) for each in health.warnings}:
            warnings.add_metric(raised, 1)
        yield warnings

    def _of_devices(self) -> Iterator[Metric]:
        devices = self._reception.devices()
        states = GaugeMetricFamily("biostation_device_state", "1 for the present state", labels=["device", "state"])
        for health in devices:
            for state in DeviceState:
                states.add_metric([health.device, state], health.state is state)
        yield states
        for field, kind, name, meaning in DEVICE_FIGURES:
            family = kind(f"biostation_device_{name}", meaning, labels=["device"])
            for health in devices:
                if (value := getattr(health, field)) is not None:
                    family.add_metric([health.device], value)
            yield family
