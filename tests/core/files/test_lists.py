import pytest

from biostation.core.errors import InputError
from biostation.core.files.lists import read_enrolment_list, read_probe_list


def test_a_spreadsheets_list(tmp_path):
    (tmp_path / "list.csv").write_text(
        'Enrolments\n\nFile Name;Client\na 1.wav;007\n;\nsub\\b.wav;"Doe; J"\nc.wav;007\n'
    )
    clients = read_enrolment_list(tmp_path / "list.csv")
    assert {client: [file.path for file in files] for client, files in clients.items()} == {
        "007": [tmp_path / "a 1.wav", tmp_path / "c.wav"],
        "Doe; J": [tmp_path / "sub" / "b.wav"],
    }


def test_a_name_that_is_not_beside_the_list_is_found_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "probes.csv").write_text("file\nmy voice.wav\n")
    (tmp_path / "my voice.wav").touch()
    assert read_probe_list(tmp_path / "lists" / "probes.csv")[0].path.samefile("my voice.wav")


def test_a_row_without_a_client(tmp_path):
    (tmp_path / "list.csv").write_text("client,file\nada,a.wav\n,b.wav\n")
    with pytest.raises(InputError, match="line 3: client is empty"):
        read_enrolment_list(tmp_path / "list.csv")


def test_two_spellings_of_a_client_are_one_or_are_queried(tmp_path):
    (tmp_path / "list.csv").write_text("client,file\nZo\xeb,a.wav\nZoe\u0308,b.wav\n", encoding="utf-8")
    assert list(read_enrolment_list(tmp_path / "list.csv")) == ["Zo\xeb"]
    (tmp_path / "list.csv").write_text("client,file\nada,a.wav\nADA,b.wav\n")
    with pytest.raises(InputError, match="line 3: 'ADA' may or may not be the client 'ada'"):
        read_enrolment_list(tmp_path / "list.csv")
