"""Continuous verification by gait: learning how the owner walks, then trust that their walking renews."""
