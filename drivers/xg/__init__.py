"""The XG finger-vein module, which keeps its own templates."""
