# Writes glmnet.json: glmnet's paths and cross-validation on two synthetic tables. Run it in this folder.
suppressPackageStartupMessages({ library(glmnet); library(jsonlite) })
set.seed(1)

synthetic <- function(n, p) {
  x <- matrix(rnorm(n * 3), n) %*% matrix(rnorm(3 * p, sd = 0.5), 3) + matrix(rnorm(n * p), n)
  y <- rbinom(n, 1, plogis(x[, 1] - x[, 2] + 0.5 * x[, 3] - 0.3))
  x[, 2] <- exp(x[, 2] / 2)
  list(x = round(sweep(x, 2, rep_len(c(1, 3, 0.5), p), `*`) + 2, 1), y = y, folds = sample(rep_len(1:5, n)))
}

reference <- function(table, family, alpha, measure) {
  cv <- cv.glmnet(table$x, table$y, family = family, alpha = alpha, foldid = table$folds, type.measure = measure,
                  thresh = 1e-18, maxit = 1e8)
  at <- unique(round(seq(1, length(cv$lambda), length.out = 6)))
  list(family = family, alpha = alpha, measure = measure, count = length(cv$lambda), at = at - 1,
       lambdas = cv$lambda[at], intercepts = unname(cv$glmnet.fit$a0[at]),
       slopes = t(as.matrix(cv$glmnet.fit$beta[, at])), error = unname(cv$cvm[at]),
       standard_error = unname(cv$cvsd[at]), min = cv$index[1] - 1, "1se" = cv$index[2] - 1)
}

tables <- lapply(list(tall = synthetic(90, 10), wide = synthetic(40, 130)), function(table) {
  cases <- expand.grid(family = c("binomial", "gaussian"), alpha = c(0, 0.5, 1), stringsAsFactors = FALSE)
  measure <- ifelse(cases$alpha == 1, "mse", "deviance")
  c(table, list(paths = unname(Map(reference, list(table), cases$family, cases$alpha, measure))))
})
write_json(tables, "glmnet.json", auto_unbox = TRUE, digits = I(7))
