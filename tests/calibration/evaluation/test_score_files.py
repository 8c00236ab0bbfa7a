from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.calibration.evaluation.score_files import read_pyeer, read_pyeer_searches, read_scores
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.errors import InputError


@pytest.fixture
def file(tmp_path):
    def write(text, name="voice.txt"):
        (path := tmp_path / name).write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "genuine,score\n1,0.5\n0,-2\n0,\n",
        "Export 2024\nLabel;Score\nGenuine;0,5\n\nnon-mated;-2\nimpostor;NaN\n",
        "client,person,score\na,a,.5\nb,a,-2\na,b,nan\n",
        "client,file,score\na,x/a/1.wav,.5\nb,x/a/1.wav,-2\na,x\\b\\1.wav,\n",
        "probe_subject_id,probe_key,bio_ref_subject_id,score\na,1,a,.5\na,1,b,-2\nb,2,a,\n",
        '"","client","person","score"\n"1","a","a",0.5\n"2","b","a",-2\n"3","a","b",NA\n',
        "1 0.5\n-1 -2\n-1 nan\n",
        "# a comment\na a p1 0.5\nb\ta  p1 -2e0\r\na b p2 nan\n",
        "a m a p1 0.5\nb m a p1 -2\na m b p2 nan\n",
    ],
)
def test_every_layout_gives_the_same_scores(file, text):
    (listing,) = read_scores(file(text))
    assert (listing.name, listing.genuine.tolist()) == ("voice", [True, False, False])
    np.testing.assert_array_equal(listing.scores, [0.5, -2, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        "id,client,person,face,voice,Voice quality,remark\n1,a,a,1,2,0.5,x\n2,b,a,3,4,0.5,\n",
        "client,person,trait,score,quality\na,a,face,1,\nb,a,voice,4,.5\na,a,voice,2,.5\nb,a,face,3,1\n",
    ],
)
def test_several_matchers_in_one_file(file, text):
    joined = ScoreSet.join(read_scores(file(text)))
    assert (joined.names, joined.attempts.scores.tolist()) == (("face", "voice"), [[1, 2], [3, 4]])
    assert joined.attempts.qualities.tolist() == [[1, 0.5], [1, 0.5]]


def test_files_meet_by_probe_whatever_their_order(file):
    first, second = file("a a p1 1\na a p2 2\nb a p1 3\n", "face.txt"), file("a a p2 20\na a p1 10\n")
    joined = ScoreSet.join([*read_scores(first), *read_scores(second)])
    np.testing.assert_array_equal(joined.attempts.scores, [[1, 10], [2, 20], [3, np.nan]])


def test_impostors_sign_with_forgeries_which_count_once_each(file):
    signatures = file("client,person,genuine,score\na,a,1,9\na,a,0,7\n", "signature.csv")
    voices = file("client,person,score\na,a,5\na,b,1\na,c,2\n")
    joined = ScoreSet.join([*read_scores(signatures), *read_scores(voices)])
    assert joined.attempts.scores.tolist() == [[9, 5], [7, 1], [7, 2]]
    assert (joined.distinct_impostors(0), joined.distinct_impostors(1)) == (1, 2)


def test_pyeer(file):
    listing = read_pyeer(file("x y 0.9\nx z 0.8\n"), file("0.1\n", "impostor.txt"))
    assert (listing.scores.tolist(), listing.genuine.tolist()) == ([0.9, 0.8, 0.1], [True, True, False])
    searches = read_pyeer_searches(file("q1 a 3\nq1 b 1\nq2 a 2\n"), file("q1 a\n", "pairs.txt"))
    assert searches.genuine.tolist() == [True, False, False]
    assert searches.persons.tolist() == ["a", "a", "owner of q2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("genuine,score\n2,0.5\n", "line 2: genuine is '2'"),
        ("genuine,score,quality\n1,0.5,80\n", "line 2: quality is not from 0 to 1"),
        ("genuine,face\n1,0.5\n0,high\n", "line 3: face is 'high'"),
        ("genuine,client,person,score\n1,a,b,0.5\n", "client and its person differ"),
        ("client,person,score\nada,Ada,0.5\n", "may or may not be"),
        ("client,person,score\n07,7,0.5\n10,10,0.5\n", "'7' may or may not be '07'"),
        ("client,person,score\n7,7.0,0.5\n", "may or may not be"),
        ("genuine,remark\n1,x\n", "0 matchers"),
        ("a a p 1\na p 2\n", "line 2: 3 values"),
        ("0.5\n0.7\n", "--impostors"),
    ],
)
def test_a_wrong_file_is_refused_with_its_line(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_scores(file(text))


WORDS = [
    "genuine",
    "client",
    "person",
    "probe",
    "score",
    "trait",
    "x_quality",
    "x",
    ",",
    ",",
    " ",
    "\n",
    "1",
    "0",
    "nan",
]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, words):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text("".join(words))
    with suppress(InputError):
        assert all(len(listing.scores) == len(listing.genuine) for listing in read_scores(path))
