"""Sound cards that can record. ALSA's own list is read, since PortAudio's leaves out a card that is in use."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from biostation.drivers.discovery.found import Found, printable
from biostation.drivers.links.usb_identity import attribute

ALSA = Path("/proc/asound")
CARD = re.compile(r"^ *(\d+) \[.*?\]: .*? - (.*)$", re.MULTILINE)  # " 1 [Device ]: USB-Audio - USB PnP Sound Device"
INPUT = re.compile(r"^(\d+)-(\d+): .* : capture \d+$", re.MULTILINE)  # "01-00: USB Audio : USB Audio : capture 1"


def microphones() -> Iterator[Found]:
    names = {int(card): printable(name) for card, name in CARD.findall(attribute(ALSA, "cards") or "")}
    inputs = [(int(card), int(pcm)) for card, pcm in INPUT.findall(attribute(ALSA, "pcm") or "") if int(card) in names]
    inputs_of = Counter(card for card, _ in inputs)
    for card, pcm in inputs:
        # PortAudio calls it "NAME: ... (hw:CARD,PCM)". The card's number changes from boot to boot.
        part_of_name = f"{names[card]}: ,{pcm})" if inputs_of[card] > 1 else f"{names[card]}:"
        twin = sum(names[other] == names[card] for other in inputs_of) > 1
        yield Found("sound", f"hw:{card},{pcm}", names[card], "microphone", {"device": part_of_name}, twin=twin)
