# Writes stability.json: each decision of stability selection's loop in R, on a synthetic table. Run it in this folder.
suppressPackageStartupMessages({ library(glmnet); library(pROC); library(coin); library(jsonlite) })
set.seed(1)

n <- 100
p <- 40
source <- matrix(rnorm(n * 25), n)
y <- rbinom(n, 1, plogis(source[, 1:6] %*% c(1, -1, 0.8, 0.6, -0.5, 0.4)))
x <- source[, rep_len(1:25, p)] + matrix(rnorm(n * p, sd = 0.3), n)  # 15 pairs with r near 0.9
x[, seq(1, p, 3)] <- exp(x[, seq(1, p, 3)] / 2)
x <- round(x, 1)  # with ties

permutation_p <- function(v, y) as.numeric(pvalue(independence_test(v ~ factor(y))))

screen <- function(x, y) {
  normal <- apply(x, 2, function(v) shapiro.test(v)$p.value > 0.05)
  r <- cor(x, method = "spearman")
  r[normal, normal] <- cor(x[, normal])
  kept <- integer()
  for (j in 1:p) if (all(abs(r[j, kept]) <= 0.9)) kept <- c(kept, j)
  kept[apply(x[, kept], 2, permutation_p, y) < 0.05]
}

one_fit <- function(share) {
  train <- sort(unlist(lapply(split(1:n, y), function(i) sample(i, ceiling(length(i) * share)))))
  folds <- rep(-1, n)
  folds[train] <- sample(rep_len(0:9, length(train)))
  screened <- screen(x[train, ], y[train])
  if (length(screened) < 2) return(NULL)
  fit <- cv.glmnet(x[train, screened], y[train], family = "binomial", type.measure = "mse", foldid = folds[train] + 1)
  slopes <- as.vector(coef(fit, s = "lambda.min"))[-1]
  score <- drop(x[, screened] %*% slopes)
  curve <- function(rows) roc(y[rows], score[rows], direction = "<", quiet = TRUE)
  list(folds = paste(ifelse(folds < 0, "-", folds), collapse = ""), screened = I(screened - 1),
       selected = I(screened[slopes != 0] - 1), slopes = I(slopes),
       delong_p = roc.test(curve(train), curve(-train), paired = FALSE)$p.value,
       test_score_p = if (any(slopes != 0)) permutation_p(score[-train], y[-train]) else NA)
}

fits <- Filter(Negate(is.null), lapply(rep(seq(80, 50, -5) / 100, 15), one_fit))
write_json(list(x = x, y = y, fits = fits), "stability.json", auto_unbox = TRUE, digits = I(10), na = "null")
