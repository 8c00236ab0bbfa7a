import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.config import read_config
from biostation.core.errors import InputError


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "station.toml"

    def read(text):
        path.write_text(text)
        return read_config(path)

    return read


def test_a_site_adds_and_overrides_activities(read):
    config = read("[activities.loan]\ntarget_fmr = 1e-6\n[activities.high]\ntarget_fmr = 2e-4\nsources = 3")
    assert [config.activity(name).target_fmr for name in ("loan", "high", "standard")] == [1e-6, 2e-4, 1e-3]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[fusion]\nrul = 'yager'", "fusion.rul: unknown key"),
        ("[fusion]\nrule = 'vote'", "fusion.rule"),
        ("format = 2", "format"),
        ("[activities.loan]\ntarget_fmr = nan", "activities.loan.target_fmr"),
        ("[activities.loan]\ntarget_fmr = 1", "activities.loan.target_fmr"),
        ("[activities.loan]\ntarget_fmr = 0.01\nsources = true", "activities.loan.sources"),
        ("default_activity = 'loan'", "no activity is called 'loan'"),
        ("[fusion", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_a_mistake_is_named(read, text, named):
    with pytest.raises(InputError, match=f"station.toml: .*{named}"):
        read(text)


@given(st.lists(st.sampled_from(["[fusion]", "[devices.a]", "\n", "rule", "driver", "format", " = ", "1", "'yager'"])))
def test_any_text_is_read_or_refused(read, words):
    with contextlib.suppress(InputError):
        assert read("".join(words)).format == 1
