import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import models

QUICK = {"precision": "prediction", "draws": 40, "n_jobs": 1}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [model(**QUICK) for model in (models.LSBGG, models.SBGG, models.BLR, models.Horseshoe)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
