"""Which traits an engineer has switched off. The vault keeps that across restarts."""

from biostation.edge.vault import Vault

MOST_TRAITS = 100


class Switches:
    def __init__(self, vault: Vault) -> None:
        self._vault, self._shelf = vault, vault.shelf("switches")
        self.off: frozenset[str] = frozenset(each["trait"] for each in self._shelf.oldest(MOST_TRAITS))

    def turn(self, trait: str, by: str, *, on: bool) -> None:
        with self._vault.transaction():
            self._shelf.remove(trait)
            if not on:
                self._shelf.put(trait, {"trait": trait})
            self._vault.record_event("trait switched", details={"trait": trait, "on": on, "by": by})
        self.off = self.off - {trait} if on else self.off | {trait}
