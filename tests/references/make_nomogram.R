# Writes nomogram.json: the points of R's rms for a logistic model of seeded, synthetic patients.
# Run from this folder: Rscript make_nomogram.R
suppressMessages(library(rms))
set.seed(4)
n <- 200
patients <- data.frame(
  age = round(rnorm(n, 55, 11)),
  potassium = round(rnorm(n, 3.6, 0.45), 2),
  marker = round(rlnorm(n, 4, 0.7), 1),
  grade = factor(sample(c("I", "II", "III"), n, replace = TRUE))
)
risk <- with(patients, 0.04 * (age - 55) - 1.5 * (potassium - 3.6) + 0.006 * marker + c(0, -0.7, 0.6)[grade])
patients$case <- rbinom(n, 1, plogis(risk))
spread <- datadist(patients, q.display = c(0, 1))
options(datadist = "spread")
fit <- lrm(case ~ age + potassium + marker + grade, patients)
chances <- c(0.1, 0.3, 0.5, 0.7, 0.9)
drawn <- nomogram(fit, fun = plogis, fun.at = chances, funlabel = "risk")
axis_of <- function(name) list(values = drawn[[name]][[name]], points = unname(drawn[[name]]$points))
numbers <- c("age", "potassium", "marker")
ranges <- replicate(40, sort(signif(rnorm(2, runif(1, -2, 2)) * 10^runif(1, -3, 5), 4)), simplify = FALSE)
jsonlite::write_json(
  list(
    coefficients = as.list(coef(fit)),
    ranges = lapply(patients[numbers], range),
    axes = sapply(c(numbers, "grade"), axis_of, simplify = FALSE),
    chances = chances,
    totals = drawn$risk$x,
    pretty = lapply(ranges, function(r) list(range = r, ticks = pretty(r, n = 10)))
  ),
  "nomogram.json",
  digits = NA, auto_unbox = TRUE
)
