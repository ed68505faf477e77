# Writes steps.json: a small synthetic cohort, and what R's packages make of it.
#   Rscript make_steps.R
suppressPackageStartupMessages({library(psych); library(sva); library(MASS); library(kernlab); library(class)})
set.seed(11)
n <- 60
noise <- function(columns, sd = 1) matrix(rnorm(n * columns, sd = sd), n)
y <- rep(c(0, 1, 0, 0, 1), n / 5)
batch <- sample(rep(c("a", "b", "c"), c(30, 18, 12)))
x <- noise(6) + outer(y, c(1.2, 0.9, 0, 0.7, 0, 0)) + 0.6 * (batch == "b")
x[, 2] <- x[, 2] + 0.8 * x[, 1]
x[, 4] <- exp(x[, 4])
x[, 6] <- 50 + 10 * x[, 6] * (1 + (batch == "c"))
x <- round(x, 3)
colnames(x) <- paste0("x", 1:6)
grade <- pmin(pmax(round(rnorm(n, 0.5 + 1.3 * y, 0.8)), 0), 2)
reread <- round(x + sweep(noise(6) + 0.3, 2, apply(x, 2, sd) * c(0.2, 0.5, 0.8, 0.3, 1.5, 0.1), "*"), 3)
reread[26:n, ] <- NA
new <- round(x[1:5, ] + noise(6, 0.5)[1:5, ], 3)

agreement <- sapply(1:6, function(j) ICC(cbind(x[1:25, j], reread[1:25, j]), lmer = FALSE)$results$ICC[1:3])

combat <- function(values) round(t(suppressMessages(ComBat(t(values), batch))), 6)
flat <- x; flat[batch == "c", 3] <- 2
gappy <- x; gappy[c(3, 17), 1] <- NA; gappy[40, 5] <- NA

discriminant <- function(train, test) {
  qlogis(predict(suppressWarnings(lda(train, y)), test)$posterior[, 2])
}
with_sum <- function(values) cbind(values, x7 = values[, 1] + values[, 3])

z <- scale(x)
z_new <- scale(new, attr(z, "scaled:center"), attr(z, "scaled:scale"))
kernels <- function(sigma, degree) list(
  rbf = rbfdot(sigma), polynomial = polydot(degree), tanh = tanhdot(), linear = vanilladot(),
  laplace = laplacedot(sigma), bessel = besseldot(sigma, 1, degree), anova = anovadot(sigma, degree)
)
grams <- function(...) lapply(kernels(...), function(k) apply(z[1:4, ], 1, function(b) apply(z_new, 1, k, b)))
decision <- function(k) {
  as.vector(predict(ksvm(z, factor(y), kernel = k, C = 1, scaled = FALSE, tol = 1e-5), z_new, type = "decision"))
}
case_share <- function(k) {
  votes <- knn(z, z_new, y, k, prob = TRUE)
  ifelse(votes == 1, attr(votes, "prob"), 1 - attr(votes, "prob"))
}

frame <- data.frame(x, grade = factor(grade), y)
regress <- function(terms) glm(reformulate(terms, "y"), binomial, frame, control = list(epsilon = 1e-13))
odds <- function(fit) unname(cbind(coef(summary(fit)), exp(confint.default(fit)))[-1, c(1, 2, 5, 6, 4), drop = FALSE])
p_of <- function(term, fit) {
  if (term == "grade") drop1(fit, test = "LRT")[term, "Pr(>Chi)"] else coef(summary(fit))[term, 4]
}
terms <- c(colnames(x), "grade")
entered <- kept <- terms[sapply(terms, function(term) p_of(term, regress(term))) < 0.05]
while (max(p <- sapply(kept, p_of, fit = regress(kept))) >= 0.05) kept <- kept[-which.max(p)]

each <- function(test, ...) apply(gappy, 2, function(v) test(v ~ y, ...)$p.value)
jsonlite::write_json(list(
  x = x, y = y, batch = batch, grade = grade, reread = reread, new = new, flat = flat, gappy = gappy,
  icc = list(oneway = agreement[1, ], agreement = agreement[2, ], consistency = agreement[3, ]),
  combat = list(x = combat(x), flat = combat(flat), gappy = combat(gappy)),
  lda = discriminant(x, new), lda_collinear = discriminant(with_sum(x), with_sum(new)),
  kernels = grams(1, 1), other_kernels = grams(0.3, 2),
  sigma = mean(replicate(200, sigest(x, frac = 20)[c(1, 3)])),
  svm = lapply(kernels(0.3, 1)[-3], decision), knn = lapply(c(1, 7, 21), case_share),
  logistic = odds(regress(colnames(x))), intercept = coef(regress(colnames(x)))[[1]],
  univariate = do.call(rbind, lapply(terms, function(term) odds(regress(term)))),
  entered = entered, kept = I(kept), multivariable = odds(regress(kept)),
  tests = list(t = each(t.test, var.equal = TRUE), welch = each(t.test), anova = each(oneway.test, var.equal = TRUE),
               mann_whitney = each(wilcox.test, exact = FALSE),
               permutation = apply(gappy, 2, function(v) coin::pvalue(coin::independence_test(v ~ factor(y)))[[1]])),
  category_tests = list(chi_square = chisq.test(grade, y)$p.value, fisher = fisher.test(grade, y)$p.value),
  correlations = cor(gappy, use = "pairwise.complete.obs")
), "steps.json", digits = I(10), auto_unbox = TRUE, na = "null")
