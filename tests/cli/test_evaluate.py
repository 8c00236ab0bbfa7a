import pytest

import biostation
from biostation.edge.fusion.station_rule import StationRule
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.rules import rule_file
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.service.warm_up import warm_up
from tests.gaussian_scores import write_scores
from tests.people import enrolment_of, save, visit_of

METHODS = ["gmm", "quality-svm", "gaussian-adapted", "borda", "majority"]
CHECKED = {"id_checked": True, "consent": True}


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    scores = write_scores(folder / "<i>scores.csv", people=30, degraded=0.05)
    return biostation.evaluate(scores, report=folder / "report.html", methods=METHODS, home=folder / "home")


def test_the_report_ranks_plots_and_escapes(evaluation):
    ranking, page = [method.name for method in evaluation.fusion.ranking], evaluation.report.read_text()
    assert all(name.endswith("alone") for name in ranking[-3:])
    assert (set(evaluation.fusion.votes), "borda" in evaluation.fusion.searches) == ({"majority"}, True)
    assert page.count("<figure>") == 6
    assert "biostation fusion install report.fusion" in page
    assert "<i>" not in page
    assert not (evaluation.report.parent / "home").exists()


def test_the_choice_installs_in_one_command(cli, evaluation):
    assert cli("fusion", "install", evaluation.report, "--json").json["rule"] == evaluation.fusion.chosen
    states = {method["name"]: method["station"] for method in cli("fusion", "list", "--json").json}
    assert states[evaluation.fusion.chosen] == "in use"
    assert (states["gaussian-adapted"], states["svm"], states["borda"]) == ("ready", "needs fitting", "library only")


@pytest.mark.parametrize("method", ["gmm", "quality-svm"])
def test_an_installed_rule_decides(cli, evaluation, tmp_path, method):
    assert cli("fusion", "install", evaluation.fusion_file, "--method", method).status == 0
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0), **CHECKED)
        genuine, impostor = station.verify("ada", visit_of(0)), station.verify("ada", visit_of(1))
    assert (genuine.rule, genuine.outcome, impostor.outcome) == (method, "accept", "refer")


def test_what_a_rule_learns_of_a_client_goes_with_them(cli, evaluation, tmp_path):
    cli("fusion", "install", evaluation.fusion_file, "--method", "gaussian-adapted")
    models = {path: path.read_bytes() for path in (tmp_path / "home/models/fusion").iterdir()}
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0), **CHECKED)
        assert not station.verify("ada", visit_of(1))
        assert station.home.vault.fusion_profile("ada") is None
        assert all(station.verify("ada", visit_of(0, attempt)) for attempt in (1, 2))
        assert len(station.home.vault.fusion_profile("ada")["visits"]) == 2
        station.erase("ada")
        station.enrol("ada", enrolment_of(1), **CHECKED)
        assert station.home.vault.fusion_profile("ada") is None
    assert models == {path: path.read_bytes() for path in models}


def test_the_warm_up_loads_the_rule_and_outlives_its_absence(cli, evaluation, tmp_path, monkeypatch, caplog):
    home, rehearsed = tmp_path / "home", []
    cli("fusion", "install", evaluation.fusion_file, "--method", "gaussian-adapted")
    monkeypatch.setattr(StationRule, "learn", lambda rule, *_: rehearsed.append(rule.name))
    warm_up(home, ModelStore(home), [])
    assert rehearsed == ["gaussian-adapted"]
    rule_file(home, "gaussian-adapted").unlink()
    warm_up(home, ModelStore(home), [])
    assert "is not installed" in caplog.text


def test_a_rule_that_is_not_installed_decides_nothing(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0), **CHECKED)
    (tmp_path / "home/station.toml").write_text("[fusion]\nrule = 'gmm'")
    with pytest.raises(biostation.InputError, match="not installed"), biostation.Station(tmp_path / "home") as station:
        station.verify("ada", visit_of(0))


def test_a_bad_install_changes_nothing(cli, evaluation, tmp_path):
    (cut := tmp_path / "cut.fusion").write_bytes(evaluation.fusion_file.read_bytes()[:5000])
    for arguments in (
        [cut],
        [evaluation.fusion_file, "--method", "borda"],
        [evaluation.report, "--trait", "voice=ear"],
    ):
        assert cli("fusion", "install", *arguments).status == 2
    assert not (tmp_path / "home").exists()


def test_a_folder_of_people(cli, tmp_path):
    for person in range(3):
        for number in range(5):
            save(SyntheticPerson(person).sample("gait", number), tmp_path / f"people/gait/p{person}/{number}")
    (gait,) = cli("evaluate", tmp_path / "people", "--json").json["matchers"]
    assert (gait["name"], gait["people"], gait["searches"]["cmc"][0], gait["lowest_fmr"]) == ("gait", 3, 1, 1)


def test_distances_failures_and_a_given_threshold(cli, tmp_path):
    (tmp_path / "genuine").write_text("1\n2\n6\n-1\n")
    (tmp_path / "impostor").write_text("3\n7\n8\n9\n")
    options = "--distances", "--failure-score", -1, "--threshold", 3, "--report", tmp_path / "one.html", "--json"
    (matcher,) = cli("evaluate", tmp_path / "genuine", "--impostors", tmp_path / "impostor", *options).json["matchers"]
    assert (matcher["failure_to_acquire"], list(matcher["at_threshold"].values())) == (1 / 8, [1, 3, 1, 4])


def test_a_failure_mark_is_pointed_out_and_a_column_of_other_numbers_is_not_fused(tmp_path):
    header, *rows = write_scores(file := tmp_path / "scores.csv", degraded=0).read_text().splitlines()
    rows[:2] = ["0,1,-99,0,0,1,1,1"] * 2
    file.write_text("\n".join([f"{header},session", *(f"{row},1" for row in rows)]))
    found = biostation.evaluate(file, methods=["logistic"], home=tmp_path)
    assert [note for note in found.notes if "--failure-score" in note] == [found.notes[1]]
    assert "--failure-score -99" in found.notes[1]
    assert "session alone" not in [method.name for method in found.fusion.ranking]


def test_too_few_people_to_fuse_still_get_their_matchers_figures(cli, tmp_path):
    run = cli("evaluate", write_scores(tmp_path / "few.csv", people=4))
    assert (run.status, "signature" in run.out, "Nothing was fused" in run.err) == (0, True, True)
