"""The prior families: density, CDF and inverse CDF."""
