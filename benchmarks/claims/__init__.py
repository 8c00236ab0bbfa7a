"""The papers' central claims, a module each."""
