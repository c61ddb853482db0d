# Rscript glmnet.R FOLDER FOLDS ALPHA CORES: tune by deviance inside each training set, and predict its test set.
suppressMessages(library(glmnet))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "matrix.R"))
arguments <- commandArgs(TRUE)
place <- function(name, fold) file.path(arguments[1], paste0(name, fold))
folds <- lapply(seq_len(as.integer(arguments[2])), function(fold) {
  lapply(c(train = "train", test = "test", y = "y"), function(name) read_matrix(place(name, fold)))
})
seconds <- system.time(probabilities <- parallel::mclapply(seq_along(folds), function(fold) {
  set.seed(fold)
  y <- factor(folds[[fold]]$y)
  inner <- integer(length(y))
  inner[order(y, runif(length(y)))] <- rep_len(1:10, length(y))
  two <- nlevels(y) == 2
  fit <- suppressWarnings(cv.glmnet(
    folds[[fold]]$train, y, family = if (two) "binomial" else "multinomial",
    alpha = as.numeric(arguments[3]), foldid = inner, standardize = FALSE
  ))
  p <- matrix(predict(fit, folds[[fold]]$test, s = "lambda.min", type = "response"), nrow(folds[[fold]]$test))
  if (two) cbind(1 - p, p) else p
}, mc.cores = as.integer(arguments[4])))[["elapsed"]]
for (fold in seq_along(folds)) write.table(probabilities[[fold]], place("p", fold), row.names = FALSE, col.names = FALSE)
cat(seconds)
