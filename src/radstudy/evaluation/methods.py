"""The statistics that were used, in sentences for a paper's methods section."""

from collections.abc import Iterator

from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.results import VOLUME, Findings
from radstudy.modelling.steps.step import NORMALITY_NAMES


def describe_validation(development: Development) -> str:
    resamples = development.resamples
    if not resamples:
        return "The training cohort was not resampled."
    repeats = len({resample.repeat for resample in resamples})
    times = "once" if repeats == 1 else f"{repeats:,} times"
    share = len(resamples[0].unseen) / len(development.training)
    how = {
        "cv": f"in each fold of a stratified {len(resamples) // repeats}-fold cross-validation, run {times}. The AUC "
        "was computed in each fold and then averaged",
        "splits": f"after a stratified random split that set {share:.0%} of the training cohort aside, made {times}. "
        "The AUC was computed in each test part and then averaged",
        "bootstrap": f"in a stratified bootstrap sample, drawn {times}. The AUC is the .632+ estimate, with Harrell's "
        "optimism beside it; the other measures are from the patients left out of each sample",
    }[development.method]
    return f"For internal validation, the whole of training, with every selection and choice, was repeated {how}."


def describe_statistics(findings: Findings, patients: Patients, development: Development | None) -> tuple[str, ...]:
    """A paragraph each on the design, the measures of performance, and the rest."""
    parts = _describe_design(findings, development), _describe_measures(findings, patients), _describe_extras(findings)
    return tuple(filter(None, map(" ".join, parts)))


def _describe_design(findings: Findings, development: Development | None) -> Iterator[str]:
    if (findings.baseline.by == "outcome").any():
        normality = NORMALITY_NAMES[development.normality if development else "shapiro"]
        yield (
            f"Numbers that were normally distributed in every group ({normality} test) are given as mean and SD, and "
            "were compared by Student's t test, by Welch's where Levene's test found unequal variances, or by analysis "
            "of variance. Others are given as median and quartiles, and were compared by the Mann-Whitney or "
            "Kruskal-Wallis test. Categories were compared by the chi-square test without continuity correction, or by "
            "Fisher's exact test where an expected count was below 5."
        )
    if development:
        yield describe_validation(development)
    if development and len(development.resamples) > 1:
        yield (
            "Intervals from resamples count each patient once, however many times they were tested, and were widened "
            "for the overlap between the training parts."
        )


def _describe_measures(findings: Findings, patients: Patients) -> Iterator[str]:
    yield (
        "AUCs have DeLong intervals and were compared by DeLong's tests, paired between models and unpaired between "
        "cohorts. Sensitivity, specificity, accuracy and predictive values are at the model's own cut-off, with Wilson "
        "intervals. Scores were compared between the classes by an asymptotic permutation test and Cohen's d."
    )
    if patients.groups is not None and len(set(patients.groups.tolist())) < len(patients.groups):
        yield (
            "Intervals and tests of the models' performance allow for rows that belong to one patient. The "
            "Hosmer-Lemeshow and McNemar tests, the baseline tables and the odds ratios treat rows as independent."
        )
    yield (
        "Calibration was judged by a lowess curve, the calibration slope and intercept, the Brier score and the "
        "Hosmer-Lemeshow test in tenths of risk, with two degrees of freedom fewer than groups in the training cohort "
        "and as many as groups elsewhere. Clinical usefulness was judged by decision curves."
    )
    if (findings.paired.second == VOLUME).any():
        yield (
            "The models were compared with lesion volume alone (area, for a flat region), whose direction was fixed in "
            "the training patients."
        )


def _describe_extras(findings: Findings) -> Iterator[str]:
    if len(findings.odds_ratios):
        yield (
            "Odds ratios are from the training cohort, with missing values imputed and with Wald intervals; under "
            "separation they are Firth's, with profile-likelihood intervals. Their intervals and p-values make no "
            "allowance for the selection of variables."
        )
    if len(findings.readers):
        yield "The models were compared with the readers' diagnoses by McNemar's exact test."
    if len(findings.subgroups):
        yield "AUCs were compared between centres or subgroups by Cochran's Q."
    if (findings.agreement.measure == "ICC").any():
        yield "Agreement between readings of a number is the two-way, absolute-agreement, single-measure ICC."
    if (findings.agreement.measure == "kappa").any():
        yield "Agreement between readings of a category is Cohen's unweighted kappa."
    if len(findings.sample_size):
        yield "The size of the training cohort was compared afterwards with the minimum by Riley's criteria."
    yield "Intervals are at 95%. Tests are two-sided at 0.05, with no correction for multiple comparisons."
