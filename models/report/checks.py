"""ArviZ's checks of a fitted model: traces, predictive checks and leave-one-out."""

import logging
import warnings
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from models.report.style import COLOURS, Plot

_PREDICTIVE_DRAWS = 400


def _collection(data: xr.Dataset, names: list[str], columns: int, **aesthetics: Any) -> Any:
    """A panel for each variable, on a figure of our own: ArviZ would otherwise open one in pyplot."""
    from arviz_plots.plot_collection import PlotCollection

    rows = -(-len(names) // columns)
    figure = Plot(figsize=(8.6 if columns > 1 else 4.8, 2.0 * rows + 0.4), layout="constrained")
    panels = {
        name: xr.DataArray(np.array(figure.add_subplot(rows, columns, place + 1), dtype=object))
        for place, name in enumerate(names)
    }
    viz = xr.DataTree.from_dict(
        {"/": xr.Dataset({"figure": np.array(figure, dtype=object)}), "plot": xr.Dataset(panels)}
    )
    return PlotCollection(data, viz, backend="matplotlib", **aesthetics)


def plot_trace(model: Any) -> Figure:
    """ArviZ's trace plot of the log-likelihood and each single-valued parameter."""
    import arviz_plots

    draws = {"log-likelihood": model.posterior_.log_likelihood}
    draws |= {name: values for name, values in model.posterior_.draws.items() if values.ndim == 2}
    chains, n_draws = model.posterior_.log_likelihood.shape
    data = xr.Dataset(
        {name: (("chain", "draw"), values) for name, values in draws.items()},
        {"chain": np.arange(chains), "draw": np.arange(n_draws)},
    )
    colours = [COLOURS[chain % len(COLOURS)] for chain in range(chains)]
    collection = _collection(data, list(draws), min(3, len(draws)), aes={"color": ["chain"]}, color=colours)
    arviz_plots.plot_trace(
        xr.DataTree.from_dict({"posterior": data}),
        plot_collection=collection,
        visuals={"trace": {"linewidth": 0.5, "alpha": 0.7}, "divergence": False, "xlabel": False},
    )
    return collection.viz["figure"].item()  # type: ignore[no-any-return]


def plot_predictive(model: Any, group: str) -> Figure:
    """ArviZ's check of labels simulated from the PyMC model; ``group`` is "prior" or "posterior"."""
    import arviz_plots
    import matplotlib.pyplot as plt
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.WARNING)
    options = {"model": model.model_, "var_names": ["y"], "random_seed": 0}
    if group == "prior":
        simulated = pm.sample_prior_predictive(_PREDICTIVE_DRAWS, **options)
    else:
        step = max(1, model.posterior_.log_likelihood.size // _PREDICTIVE_DRAWS)
        posterior = model.idata_["posterior"].to_dataset().isel(draw=slice(None, None, step))
        drawn = [variable.name for variable in model.model_.free_RVs if variable.name in posterior]
        simulated = pm.sample_posterior_predictive(posterior, progressbar=False, freeze_vars=drawn, **options)
    what = "share of positives" if model.response_ == "binary" else "mean class number"
    if model.response_ == "softmax":  # the numbers of unordered classes have no mean
        commonest = np.bincount(model.training_.y).argmax()
        what = f"share of {model.class_names_[commonest]}"
        for labels in (simulated[f"{group}_predictive"], simulated["observed_data"]):
            labels["y"] = (labels["y"] == commonest).astype(int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*look binary")  # their mean is a fine statistic
        collection = arviz_plots.plot_ppc_tstat(
            simulated,
            group=f"{group}_predictive",
            t_stat="mean",
            kind="hist",
            visuals={"observed_tstat": True},  # off by default beside a prior
            backend="matplotlib",
            figure_kwargs={"figsize": (4.8, 3)},
        )
    figure: Figure = collection.viz["figure"].item()
    plt.close(figure)
    figure.axes[0].set_title(f"{group} predictive")
    figure.axes[0].set_xlabel(f"{what} (the dot is the data)", parse_math=False)
    figure.set_layout_engine("constrained")
    return figure


def leave_one_out(model: Any) -> dict[str, Any] | None:
    """PSIS-LOO, unless the fit is approximate or used the labels before sampling."""
    chosen_by_label = isinstance(model.genes, Integral) or model.panel is not None
    tuned = getattr(model, "features", None) == "likelihood-ratio" or getattr(model, "scale", None) == "cv"
    if chosen_by_label or tuned or model.diagnostics_["method"] not in ("sweep", "nuts"):
        return None
    from arviz_stats.loo import loo

    pointwise = model.idata_["log_likelihood"].to_dataset().astype(float)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the unreliable samples are counted below
        result = loo(xr.DataTree.from_dict({"log_likelihood": pointwise}), pointwise=True, reff=1.0)
    unreliable = int((~(result.pareto_k <= result.good_k)).sum())
    return {
        "log_loss": -result.elpd / result.n_data_points,
        "unreliable_samples": unreliable,
        "reliable": not unreliable,
    }
