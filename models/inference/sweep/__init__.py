"""The sweep sampler. docs/sampler.md says why each move leaves the posterior invariant."""
