import numpy as np

from models import load_dataset
from models.report.sample_plots import plot_samples


def test_centred_samples_are_level_and_a_shifted_one_stands_out():
    data = load_dataset("alizadeh")
    X = data.X.copy()
    X.iloc[0] += 0.01
    levels = np.sort(np.hstack([line.get_ydata() for line in plot_samples(X, data.y).axes[1].lines]))
    assert set(levels[:-1]) == {0}
    np.testing.assert_allclose(levels[-1], 0.01)
