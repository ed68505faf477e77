# Writes statistics.json: seeded synthetic inputs, and what R and its packages make of them.
# Run from this folder: Rscript make_statistics.R
suppressMessages({library(pROC); library(psych); library(rms); library(pwr); library(coin); library(jsonlite)})
set.seed(11)
n <- 90
y <- rbinom(n, 1, 0.4)
a <- round(rnorm(n) + y, 1)  # rounded, so that scores tie
b <- round(0.5 * a + rnorm(n), 3)
skewed <- round(exp(rnorm(n) + 0.4 * y), 3)
wide <- round(rnorm(n) * (1 + 2 * y), 3)
site <- sample(0:2, n, replace = TRUE)
first <- 1:55
readings <- cbind(b, round(b + 0.2 + rnorm(n, sd = 0.4), 3), round(b + rnorm(n, sd = 0.6), 3))[1:30, ]
risks <- list(smooth = round(plogis(1.3 * b - 0.2), 5), tied = c(0.2, 0.45, 0.7)[1 + (a > 0) + (a > 1.5)],
              lopsided = ifelse(a > 1.2, 0.8, 0.3))

curve <- function(score, rows = 1:n) roc(y[rows], score[rows], levels = 0:1, direction = "<")
delong <- function(test) list(p = test$p.value, interval = as.numeric(test$conf.int))
risk_curve <- curve(risks$smooth)

intraclass <- function(k) {
  table <- ICC(readings[, 1:k], lmer = FALSE)$results[1:3, ]
  setNames(lapply(1:3, function(i) unlist(table[i, c("ICC", "lower bound", "upper bound", "F", "df1", "df2", "p")])),
           c("oneway", "agreement", "consistency"))
}

by_outcome <- function(x) list(
  student = t.test(x ~ y, var.equal = TRUE)$p.value, welch = t.test(x ~ y)$p.value,
  mann_whitney = wilcox.test(x ~ y, exact = FALSE)$p.value,
  permutation = as.numeric(pvalue(independence_test(x ~ factor(y)))),
  anova = anova(lm(x ~ factor(site)))[1, "Pr(>F)"], kruskal = kruskal.test(x, site)$p.value,
  shapiro = sapply(c(3, 5, 8, 11, 12, n), function(m) shapiro.test(x[1:m])$p.value))

tables <- list(rbind(c(3, 9), c(7, 2)), rbind(c(4, 1), c(1, 4)), rbind(c(12, 5), c(2, 6), c(0, 3), c(9, 9)),
               rbind(c(5, 1, 2), c(1, 6, 2), c(2, 2, 4)))
agreement <- rbind(c(20, 4, 1), c(3, 15, 5), c(0, 2, 11))

logistic <- glm(y ~ a + b + skewed, family = binomial, control = glm.control(epsilon = 1e-14))
reduced <- glm(y ~ a, family = binomial)

calibrated <- function(p) {
  line <- glm(y ~ qlogis(p), family = binomial, control = glm.control(epsilon = 1e-14))
  level <- glm(y ~ offset(qlogis(p)), family = binomial, control = glm.control(epsilon = 1e-14))
  tenth <- cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE)
  observed <- xtabs(cbind(1 - y, y) ~ tenth)
  expected <- xtabs(cbind(1 - p, p) ~ tenth)
  list(rms = as.list(val.prob(p, y, pl = FALSE)[c("Brier", "Intercept", "Slope", "Emax", "Eavg")]),
       curve = approx(lowess(p, y, iter = 0), xout = seq(min(p), max(p), length.out = 101), ties = mean)$y,
       intercept = confint.default(line)[1, ], slope = confint.default(line)[2, ],
       level = c(coef(level), confint.default(level)),
       hosmer_lemeshow = sum((observed - expected)^2 / expected, na.rm = TRUE))
}

write_json(list(
  versions = sapply(c("base", "pROC", "psych", "rms", "pwr", "coin"), function(x) format(packageVersion(x)), simplify = FALSE),
  inputs = list(y = y, a = a, b = b, skewed = skewed, wide = wide, site = site, first = length(first),
                readings = t(readings), risks = risks, tables = tables, agreement = agreement),
  roc = list(
    interval = list(a = as.numeric(ci.auc(curve(a))), b = as.numeric(ci.auc(curve(b))), reversed = as.numeric(ci.auc(curve(-a)))),
    paired = delong(roc.test(curve(a), curve(b), paired = TRUE)),
    unpaired = roc.test(curve(a, first), curve(a, -first), paired = FALSE)$p.value,
    thresholds = Filter(is.finite, curve(a)$thresholds), sensitivity = curve(a)$sensitivities,
    specificity = curve(a)$specificities, youden = min(coords(risk_curve, "best")$threshold)),
  icc = list(two = intraclass(2), three = intraclass(3)),
  kappa = cohen.kappa(agreement)$confid[1, ],
  groups = lapply(list(a = a, skewed = skewed, wide = wide), by_outcome),
  chi_square = sapply(tables, function(x) suppressWarnings(chisq.test(x, correct = FALSE))$p.value),
  fisher = sapply(tables, function(x) fisher.test(x)$p.value),
  mcnemar = binom.test(4, 17)$p.value,
  wilson = prop.test(17, 23, correct = FALSE)$conf.int[1:2],
  logistic = list(table = unname(summary(logistic)$coefficients), interval = unname(confint.default(logistic)),
                  deviance = deviance(logistic), against_a = anova(reduced, logistic, test = "LRT")[2, "Pr(>Chi)"]),
  calibration = lapply(risks, calibrated),
  cohens_d = cohen.d(data.frame(a, y), "y")$cohen.d[2] * sqrt((n - 2) / n),  # psych pools the variance over n
  power = sapply(c(0.1, 0.5, 1.2), function(d) pwr.t2n.test(20, 33, d)$power)
), "statistics.json", auto_unbox = TRUE, digits = 13)
