"""`run`."""

import json

from biostation.cli.options import HomeOption, JsonOption


def run(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Run the station until it is stopped: its devices, the two screens, HTTP and MQTT."""
    from biostation.workflows.service.process import configured_station

    with configured_station(home) as service:
        console, mqtt = service.console, service.mqtt
        broker = f"{service.reception.home.config.mqtt.host or '127.0.0.1'}:{mqtt.port}"
        addresses = {"console": console.url, "client_screen": console.client_screen_url, "mqtt": broker}
        plain = f"Ready. Operator's screen {console.url}, client's screen {console.client_screen_url}, MQTT {broker}"
        print(json.dumps({"ready": True, **addresses}) if as_json else plain, flush=True)
        service.serve_forever()
