# Rscript rstanarm.R FOLDER DRAWS CORES SCALE SLAB: the regularised horseshoe; a large slab_df fixes the slab.
suppressMessages(library(rstanarm))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "matrix.R"))
arguments <- commandArgs(TRUE)
settings <- as.numeric(arguments[-1])
X <- read_matrix(file.path(arguments[1], "X"))
y <- drop(read_matrix(file.path(arguments[1], "y")))
fit <- suppressWarnings(stan_glm(
  y ~ X, family = binomial(), prior = hs(global_scale = settings[3], slab_scale = settings[4], slab_df = 1000),
  prior_intercept = normal(0, 2.5), chains = settings[2], cores = settings[2], warmup = 500,
  iter = 500 + settings[1], adapt_delta = 0.9, seed = 1, refresh = 0
))
beta <- as.array(fit)[, , -1]
writeBin(as.vector(aperm(beta, c(3, 1, 2))), file.path(arguments[1], "beta"))
cat(max(rowSums(rstan::get_elapsed_time(fit$stanfit))))
