import csv

import pytest

from biostation.calibration.trials import Probe, run_trials
from biostation.edge.modalities import TRAITS
from tests.people import enrolment_of, save, visit_of


@pytest.fixture
def score(cli, tmp_path):
    def score(trait, clients, probes):
        for name, rows in (("enrol", [("client", "file"), *clients]), ("probes", [["file"], *zip(probes)])):
            with (tmp_path / name).open("w") as file:
                csv.writer(file).writerows(rows)
        run = cli("score", trait, "--enrol", tmp_path / "enrol", "--probes", tmp_path / "probes")
        assert run.status == 0
        header, *rows = csv.reader(run.out.splitlines())
        assert header == ["client", "file", "score"]
        return {(client, file): float(value) if value else None for client, file, value in rows}

    return score


@pytest.mark.parametrize("trait", ["signature", "voice", "gait"])
def test_scores_are_the_benchmarks_and_depend_on_no_other_row(score, tmp_path, trait):
    files = {
        str(person): [save(s, tmp_path / f"{person}-{n}") for n, s in enumerate(enrolment_of(person, [trait])[trait])]
        for person in range(3)
    }
    clients = [(client, path.name) for client, paths in files.items() for path in paths]
    probes = [save(visit_of(person, traits=[trait])[trait], tmp_path / f"probe{person}").name for person in range(2)]
    scores = score(trait, clients, probes)
    assert len(scores) == 6
    assert scores["0", probes[0]] > max(scores["1", probes[0]], scores["2", probes[0]])

    alone = score(trait, [row for row in clients if row[0] == "2"], probes[1:])
    assert alone == {("2", probes[1]): pytest.approx(scores["2", probes[1]], abs=1e-5)}

    read = TRAITS[trait].read_file
    enrolments = {client: list(map(read, paths)) for client, paths in files.items()}
    trials = run_trials(TRAITS[trait].matchers[0].shipped(), enrolments, [Probe("0", read(tmp_path / probes[0]))])
    assert [trial.score for trial in trials] == pytest.approx([scores[c, probes[0]] for c in files], abs=1e-5)
    assert not (tmp_path / "home").exists()


def test_unusable_files_get_empty_scores_and_names_stay_text(score, tmp_path):
    walk, probe = (save(visit_of(0, n, ["gait"])["gait"], tmp_path / f"walk{n}").name for n in (1, 2))
    scores = score("gait", [("=1+1", walk), ("bo", "missing.csv")], [probe, "enrol"])
    assert [pair for pair, value in scores.items() if value is not None] == [("'=1+1", probe)]
    assert len(scores) == 4
