"""Transforms and gene selectors, as scikit-learn transformers."""
