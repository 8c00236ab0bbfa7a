"""The signed file in which cohorts travel between branches."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from biostation.calibration.site.cohorts import Cohort
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.storage import write_atomically
from biostation.core.validation import Strict, validated
from biostation.edge.sessions.messages import Signed
from biostation.edge.sessions.signing import Signer, is_signed_by

MOST_MEGABYTES = 200


class Contribution(Strict):
    station: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    key_id: Annotated[str, Field(pattern=r"^(live|test)-[0-9a-f]{16}$")]
    made_at: AwareDatetime
    cohorts: tuple[Cohort, ...]


class Pool(Strict):
    format: Literal[1] = 1
    kind: Literal["threshold pool"] = "threshold pool"
    test: bool
    contributions: tuple[Contribution, ...] = ()

    def joined(self, *others: Contribution) -> "Pool":
        """Each station counts once, with its latest, however many ways its scores have come."""
        oldest_first = sorted((*self.contributions, *others), key=lambda each: each.made_at)
        return Pool(test=self.test, contributions=tuple({each.key_id: each for each in oldest_first}.values()))


class _Envelope(Signed):
    public_key: str


def write_pool(path: Path, pool: Pool, signer: Signer) -> None:
    envelope = _Envelope(**signer.sign(pool).model_dump(), public_key=signer.public_key_pem)
    write_atomically(path, envelope.model_dump_json().encode() + b"\n")


def read_pool(path: Path) -> tuple[Pool, str]:
    """The pool, and the id of the key that signed it, which the caller must trust."""
    try:
        envelope = validated(_Envelope, json.loads(read_text(path, most_megabytes=MOST_MEGABYTES)), str(path))
        if not is_signed_by(envelope, envelope.public_key):
            raise InputError(f"{path} was altered after it was signed", "Export it again.")
        return validated(Pool, json.loads(envelope.payload), str(path)), envelope.key_id
    except (ValueError, RecursionError):
        raise InputError(f"{path} is no file of thresholds", "Make one with `calibrate thresholds --export`.") from None
