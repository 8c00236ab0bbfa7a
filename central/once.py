"""A request's effect and its answer are stored together, so that sending it again changes nothing."""

import base64
from collections.abc import Callable, Iterable
from typing import NamedTuple

from biostation.edge.vault import Vault
from biostation.edge.verifier.register import ClientChanged


class Done(NamedTuple):
    answer: bytes
    fresh: bool


def once(vault: Vault, identity: Iterable[object], work: Callable[[], bytes], client: str | None = None) -> Done:
    """An answer that speaks of `client` is erased with them."""
    request_id = " ".join(map(str, identity))
    stored, fresh = vault.once(request_id, lambda: {"answer": base64.b64encode(work()).decode()}, client)
    if "answer" not in stored:
        raise ClientChanged("The client has been erased meanwhile", "Start again.")
    return Done(base64.b64decode(stored["answer"]), fresh)
