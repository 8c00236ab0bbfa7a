import pytest

from benchmarks.doctor import FREE_PORTS, PLANTED, device_table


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
