import pytest

from benchmarks.doctor import FREE_PORTS, PLANTED, device_table
from biostation.cli.findings import live_view
from biostation.workflows.doctor import examine


def test_a_fault_is_printed_with_its_remedy_and_reported(cli, tmp_path):
    (tmp_path / "home").mkdir()
    hip = device_table("hip", *PLANTED["unplugged"][:2])
    (tmp_path / "home/station.toml").write_text(f"{FREE_PORTS}{hip}[checks]\nlisten_s = 2\n")
    ran = cli("doctor", "--report", tmp_path / "report.html")
    assert ran.status == 1
    assert "FAIL    hip, presence: " in ran.out
    assert all("biostation setup bind hip" in text for text in (ran.out, (tmp_path / "report.json").read_text()))


@pytest.mark.parametrize("more", [["report.json"], ["report.html", "--watch"]])
def test_a_report_needs_one_examination_and_a_name_apart_from_its_twin(cli, more):
    assert cli("doctor", "--report", *more).status == 2


def test_a_mistyped_home_fails_and_is_not_made(cli, tmp_path):
    ran = cli("doctor", "--home", tmp_path / "hmoe")
    assert (ran.status, "There is no station" in ran.out) == (1, True)
    assert not (tmp_path / "hmoe").exists()


def test_the_live_view_has_the_remedies_above_the_figures(tmp_path):
    lines = live_view(examine(tmp_path / "nowhere"), complete=True).plain.splitlines()
    assert [line.split()[0] for line in lines if line] == ["Checks:", "FAIL", "Run", "fail"]
