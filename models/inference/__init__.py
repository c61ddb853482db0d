"""Ways to a posterior: the sweep sampler, NUTS, ADVI and the mode."""
