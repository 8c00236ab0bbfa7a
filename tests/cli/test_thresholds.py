import numpy as np

import biostation
from biostation.calibration.site.cohorts import Cohort
from biostation.calibration.site.pool import Contribution, Pool, write_pool
from biostation.core.clock import wall_time
from biostation.edge.modalities import TRAITS
from biostation.edge.sessions.signing import Signer

COMMAND = "calibrate", "thresholds"


def another_branch(folder, people):
    """Its exported file, and its key."""
    random = np.random.default_rng(0)
    trials = tuple((a, b, random.normal(5.0 * (a == b))) for a in range(people) for b in range(a, people))
    models = [TRAITS[trait].matchers[0].shipped().model_id for trait in ("gait", "fingerprint")]
    cohorts = tuple(Cohort(model_id=each, device_model="unit", trials=trials) for each in models)
    with biostation.Station(folder) as station:
        signer = Signer(station.home.vault)
    contribution = Contribution(station="north", key_id=signer.key_id, made_at=wall_time(), cohorts=cohorts)
    write_pool(file := folder / "north.json", Pool(test=True, contributions=(contribution,)), signer)
    return file, signer.key_id


def test_a_new_site_is_told_what_it_needs_and_cannot_apply(cli):
    assert "more people" in cli(*COMMAND).out
    refused = cli(*COMMAND, "--apply")
    assert (refused.status, "No activity is ready" in refused.err) == (2, True)


def test_imported_scores_become_ready_and_then_stay_in_use(cli, tmp_path):
    file, key = another_branch(tmp_path / "north", people=25)
    assert cli(*COMMAND, "--import", file).status == 2
    assert "ready for --apply" in cli(*COMMAND, "--import", file, "--trust", key).out
    assert cli(*COMMAND, "--apply", "--export", tmp_path / "region.json").status == 0
    assert "in use" in cli(*COMMAND).out
    states = {each["activity"]: each["in_use"] for each in cli(*COMMAND, "--json").json["activities"]}
    assert states == {"standard": True, "high": False, "critical": False}
    assert "north" in (tmp_path / "region.json").read_text()


def test_scores_of_a_trait_that_the_desk_lacks_make_nothing_ready(cli, tmp_path):
    file, key = another_branch(tmp_path / "north", people=25)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/station.toml").write_text('[devices.hip]\ndriver = "mr100"\nsimulator = {}')
    shown = cli(*COMMAND, "--import", file, "--trust", key).out
    assert (shown.count("no such device"), "ready for --apply" in shown) == (1, False)
