"""Rebuild the shipped background models and the starter calibrations from the real recordings."""

from collections import defaultdict

from benchmarks.command import chosen_modules
from biostation.calibration.thresholds import fit_calibration
from biostation.edge.verifier.models import STARTER_CALIBRATIONS, matcher_kind

modules, data = chosen_modules("benchmarks.accuracy", __doc__)
for module in modules:
    if hasattr(module, "rebuild_background"):
        module.rebuild_background(data)
    by_matcher = defaultdict(list)
    for result in module.results(data):
        if result.calibrates:
            by_matcher[result.calibrates].append(result)
    for name, results in by_matcher.items():
        kind = matcher_kind(name)
        calibration = fit_calibration(
            *(result.trials for result in results),
            model_id=name if kind.fetched else kind.shipped().model_id,
            device_model="any",
            data="starter: " + "; ".join(result.title for result in results),
        )
        (STARTER_CALIBRATIONS / f"{name}.json").write_text(calibration.model_dump_json() + "\n")
        print(f"{name}: EER {calibration.equal_error_rate:.2%}, lowest FMR {calibration.lowest_fmr:.2g}")
