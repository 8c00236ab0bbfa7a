"""The centre's register: a vault's, with a duplicate check that never holds a worker for long."""

import threading
from dataclasses import replace

from biostation.edge.vault import Vault
from biostation.edge.verifier.enrolment import DuplicateCheck, EnrolmentOrder
from biostation.edge.verifier.gallery import Gallery
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.identification import Search
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.vault_register import VaultRegister

GALLERY_AWAITED_S = 2.0
MOST_SCANNED = 200  # verifications wait meanwhile


class WorkerRegister(VaultRegister):
    """Reading a large gallery takes minutes, so a thread does it, from a worker's first enrolment on."""

    def __init__(self, home: Home, models: ModelStore, gallery_vault: Vault) -> None:
        """`gallery_vault` is a second connection to the same vault."""
        super().__init__(home, models)
        self.search = Search(replace(home, vault=gallery_vault), models, Gallery(gallery_vault, models, MOST_SCANNED))
        self._reader = threading.Thread()

    def _duplicate_check(self, order: EnrolmentOrder) -> DuplicateCheck:
        if not self._reader.is_alive():
            self._reader = threading.Thread(target=self.search.gallery.model_ids, name="gallery", daemon=True)
            self._reader.start()
            self._reader.join(GALLERY_AWAITED_S)
        return "inconclusive" if self._reader.is_alive() else super()._duplicate_check(order)
