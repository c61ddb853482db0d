import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from models import InputError, load_dataset
from models.datasets.simulation import simulate


@pytest.fixture(scope="module")
def template():
    return np.log(load_dataset("alon").X.iloc[:, :60])


def test_profiles_have_the_studys_means_and_covariance(template):
    X, sd = simulate(template, 20_000).X, template.std()
    assert ((X.mean() - template.mean()) / sd).abs().max() < 4.5 / np.sqrt(20_000)
    assert np.abs((X.cov() - template.cov()) / np.outer(sd, sd)).max(axis=None) < 4.5 * np.sqrt(2 / 20_000)


def test_labels_follow_the_25_active_genes(template):
    data = simulate(template, 5000)
    p = data.samples["probability"].astype(float)
    assert data.genes["active"].sum() == 25
    assert (data.y == "case").mean() == pytest.approx(p.mean(), abs=3 * np.sqrt((p * (1 - p)).sum()) / 5000)
    moderate = p.between(1e-9, 1 - 1e-9)
    inputs = data.X.loc[moderate, data.genes["active"]].assign(constant=1.0)
    assert (
        np.corrcoef(inputs @ np.linalg.lstsq(inputs, logit(p[moderate]))[0], logit(p[moderate]))[0, 1] > 0.5
    )
    pd.testing.assert_frame_equal(simulate(template, 5000).X, data.X)


def test_too_few_genes_are_refused(template):
    with pytest.raises(InputError, match="25 or more genes"):
        simulate(template.iloc[:, :10])
