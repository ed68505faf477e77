"""TRIPOD+AI, numbered as by Collins and others (BMJ, 2024). "yes" means that the run's output reports the item."""

from radstudy.base.errors import listing
from radstudy.evaluation.checklists.facts import Answer, Facts
from radstudy.evaluation.methods import describe_validation
from radstudy.evaluation.results import Item

_TOPICS = {
    "1": "A title that names the kind of study, the patients and the outcome",
    "2": "A structured abstract",
    "3a": "The clinical setting, and why a model is needed",
    "3b": "Whom the model is for, and who will use it",
    "3c": "Known inequalities in health between groups",
    "4": "The aims",
    "5a": "Where the data come from",
    "5b": "When they were collected",
    "6a": "The setting and the centres",
    "6b": "Who could enter the study",
    "6c": "Treatments that patients had",
    "7": "How the data were prepared and checked",
    "8a": "What the outcome is and how it was established",
    "8b": "Who judged the outcome",
    "8c": "Whether they were blinded",
    "9a": "How the candidate predictors were chosen",
    "9b": "What the predictors are and how they were measured",
    "9c": "Who measured them",
    "10": "Why the study has this size",
    "11": "What was done about missing data",
    "12a": "Which patients served which purpose",
    "12b": "How predictors were scaled and transformed",
    "12c": "The kind of model, how it was built and validated",
    "12d": "How differences between centres were handled",
    "12e": "The measures and plots of performance",
    "12f": "Any updating of the model",
    "12g": "How predictions were computed",
    "13": "Any correction for unequal classes",
    "14": "Steps towards fairness",
    "15": "What the model outputs, and its cut-off",
    "16": "How the evaluation data differ from the training data",
    "17": "Ethical approval and consent",
    "18a": "Funding",
    "18b": "Conflicts of interest",
    "18c": "The protocol",
    "18d": "Registration",
    "18e": "Access to the data",
    "18f": "Access to the code",
    "19": "Involvement of patients and the public",
    "20a": "The flow of patients",
    "20b": "The patients' characteristics",
    "20c": "Those of the evaluation cohorts beside the training cohort's",
    "21": "Patients and events in each analysis",
    "22": "The model in full",
    "23a": "Performance with intervals, also in subgroups",
    "23b": "Performance by centre",
    "24": "Results of any updating",
    "25": "What the results mean",
    "26": "Limitations",
    "27a": "Poor or missing inputs when the model is used",
    "27b": "What its users must do and know",
    "27c": "Next steps",
}
_ONLY_FOR_DEVELOPMENT = ("9a", "12a", "12b", "12c", "15", "22", "27a", "27b")


def tripod_items(facts: Facts) -> tuple[Item, ...]:
    answers = _in_any_run(facts) | _by_centre(facts) | _of_development(facts)
    return tuple(Item(number, topic, *answers.get(number, ("open", ""))) for number, topic in _TOPICS.items())


def _in_any_run(facts: Facts) -> dict[str, Answer]:
    findings = facts.findings
    excluded = findings.flow.listed - findings.flow.analysed
    strata = listing(facts.patients.strata)
    not_updated: Answer = ("not applicable", "No model was changed in the light of its evaluation.")
    return {
        "7": ("yes", "Every patient's data passed the same checks, and the methods list each step of preparation."),
        "11": ("yes", f"Missing values were filled with a value from training. Patients excluded: {excluded:,}."),
        "12e": ("yes", "The methods name the measures of discrimination, calibration and net benefit."),
        "12f": not_updated,
        "12g": ("yes", "Predictions come from the fitted models as they are saved in the model files."),
        "13": ("not applicable", "This run neither weighted nor resampled the classes to balance them."),
        "14": ("open", f"Performance is given by {strata}." if strata else ""),
        "20a": ("open", "The flow chart starts from the table of patients. Add those who never entered it."),
        "20b": (
            ("yes", "The baseline tables, with missing values. Add dates and treatments.")
            if (findings.baseline.by == "outcome").any()
            else ("open", "The study names no clinical columns.")
        ),
        "21": ("yes", f"{facts.sizes}."),
        "23a": ("yes", f"The performance table{f', and results by {strata}' if strata else ''}."),
        "24": not_updated,
        "26": ("open", "The summary lists the weaknesses that the run can see."),
    }


def _by_centre(facts: Facts) -> dict[str, Answer]:
    centres = facts.centres()
    answer: Answer = ("open", "The study file names no centre column.")
    if len(centres) > 1:
        answer = ("yes", f"Performance is given for each of {len(centres)} centres, and compared by Cochran's Q.")
    elif centres:
        answer = ("not applicable", "There is one centre.")
    return dict.fromkeys(("12d", "23b"), answer)


def _of_development(facts: Facts) -> dict[str, Answer]:
    if facts.development is None:
        skipped: Answer = ("not applicable", "This run evaluated a saved model.")
        compared: Answer = ("open", "Set the baseline table beside that of the study that developed the model.")
        return dict.fromkeys(_ONLY_FOR_DEVELOPMENT, skipped) | {"20c": compared}
    models = {name: trained.model for name, trained in facts.development.trained.items()}
    cutoffs = ", ".join(f"{model.cutoff:.3f} for '{name}'" for name, model in models.items())
    return {
        "10": ("open", "The sample-size table compares the training cohort with Riley's minimum."),
        "12a": ("yes", f"Models were fitted to the training cohort alone. {facts.sizes}."),
        "12b": ("yes", "The methods list each transformation, and the model files hold its constants."),
        "12c": ("yes", f"The methods name each step and learner. {describe_validation(facts.development)}"),
        "15": ("yes", f"A probability, and a class by a cut-off whose rule the methods give: {cutoffs}."),
        "20c": _cohorts_compared(facts),
        "22": ("yes", "The model files, with the formula where there is one. State any limits on their use."),
        "27a": (
            "yes",
            "A missing value is filled from training; a missing column or an unknown level is refused; and a value, "
            "spacing or scanner unlike the training data is flagged.",
        ),
    }


def _cohorts_compared(facts: Facts) -> Answer:
    if not facts.holdouts:
        return "not applicable", "No patients were held out."
    if (facts.findings.baseline.by == "outcome").any():
        return "yes", "The baseline table by cohort."
    return "open", "The study names no clinical columns, so only the outcome is compared."
