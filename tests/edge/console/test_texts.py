import json
import runpy

import pytest

from biostation.core.errors import InputError
from biostation.edge.console import texts
from biostation.edge.console.texts import read_catalogue, texts_of
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.voice.quality import SPEAK_LONGER
from biostation.edge.station.dialogue import UNIT_PROMPT


def write_own(home, content):
    (home / "texts").mkdir()
    (home / "texts/de.json").write_text(content)


def test_the_list_holds_both_screens_prompts_and_hints(capsys):
    runpy.run_path(texts.__file__, run_name="__main__")
    listed = json.loads(capsys.readouterr().out)
    assert {"Welcome", "Sign in", TRAITS["gaze"].prompt, UNIT_PROMPT, SPEAK_LONGER} <= set(listed)


def test_german_covers_both_screens(tmp_path):
    german = read_catalogue("de", tmp_path)
    assert "Machine-translated" in german.pop("@about")
    assert set(german) == {*texts_of("client"), *texts_of("operator")}, "bring catalogues/de.json up to date"


def test_the_homes_own_texts_win_unless_they_are_empty(tmp_path):
    write_own(tmp_path, '{"Welcome": "Grüezi", "Thank you": ""}')
    german = read_catalogue("de", tmp_path)
    assert (german["Welcome"], german["Thank you"]) == ("Grüezi", "Vielen Dank")


@pytest.mark.parametrize("content", ["{", "[]", '{"Welcome": 1}', '{"Battery {percent}%": "Akku {prozent}"}'])
def test_a_broken_catalogue_is_refused_by_name(tmp_path, content):
    write_own(tmp_path, content)
    with pytest.raises(InputError, match=r"de\.json"):
        read_catalogue("de", tmp_path)


def test_a_language_without_texts_is_refused(tmp_path):
    assert read_catalogue("en-US", tmp_path) == {}
    with pytest.raises(InputError, match="no texts"):
        read_catalogue("fr", tmp_path)
