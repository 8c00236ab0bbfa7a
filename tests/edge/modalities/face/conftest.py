from pathlib import Path

import pytest

from biostation.edge.modalities.downloads import fetch_background
from biostation.edge.modalities.face import GaborMatcher, HogLbpMatcher, SFaceMatcher

TEST_MODELS = Path(__file__).parents[4] / ".test-models"


@pytest.fixture(scope="session")
def hog_lbp():
    return HogLbpMatcher.shipped()


@pytest.fixture(scope="session")
def gabor():
    return GaborMatcher.shipped()


@pytest.fixture(scope="session")
def sface():
    if not TEST_MODELS.is_dir():
        pytest.skip("run scripts/fetch_test_models.py for the neural face matcher")
    return SFaceMatcher(fetch_background(SFaceMatcher.name, TEST_MODELS))


@pytest.fixture(params=["hog_lbp", "gabor", "sface"])
def matcher(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["hog_lbp", "sface"])
def each_detector(request):
    """One matcher for each way of finding a face."""
    return request.getfixturevalue(request.param)
