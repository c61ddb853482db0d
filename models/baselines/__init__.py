"""The classifiers that the Bayesian models are measured against."""
