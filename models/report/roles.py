"""The parts that models play in an analysis, as its tables name them."""

MODEL = "model"
PLAIN = "no literature"
SHUFFLED = "shuffled ranking"
PAPER_COUNT = "paper count"
COVARIATES = "covariates only"
MAJORITY = "majority guess"
