"""Lets a template follow its owner's slow change. The enrolled one stays, and outweighs the one recent sample."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from biostation.core.clock import wall_time
from biostation.core.samples import UnitAnswer
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.vault import StoredTemplate

RECENT_WEIGHT = 0.3
MOST_SHIFT_NATS = 2.0  # of evidence, either way
AT_MOST_EVERY = timedelta(days=30)


def blended(enrolled: float, recent: float, calibration: Calibration) -> float:
    most = MOST_SHIFT_NATS / calibration.slope
    return enrolled + float(np.clip(RECENT_WEIGHT * (recent - enrolled), -most, most))


def is_due(matcher: Matcher[Any], held: Sequence[StoredTemplate]) -> bool:
    """Whether one sample makes a template of this model, and the client's are all old enough."""
    dates = [each.stored_at for each in held if each.model_id == matcher.model_id and each.stored_at]
    old = bool(dates) and wall_time() - max(map(datetime.fromisoformat, dates)) >= AT_MOST_EVERY
    return old and matcher.fewest_samples == 1 and UnitAnswer not in matcher.sample_types
