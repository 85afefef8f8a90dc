import pytest

from app.rating.factors import untrained_model
from app.recommend import untrained_ranker
from tests.ranking.community import Served, planted


@pytest.fixture
def trained():
    return planted()[0]


@pytest.fixture(params=["trained", "untrained"])
def served(request, trained):
    if request.param == "trained":
        return trained
    return Served(untrained_ranker(), untrained_model(trained.data.scale, 3.0), trained.data)
