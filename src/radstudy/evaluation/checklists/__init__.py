"""METRICS and TRIPOD+AI, answered only as far as a run can know. The topics are our own short labels."""

from radstudy.evaluation.checklists.facts import Facts
from radstudy.evaluation.checklists.metrics import metrics_items
from radstudy.evaluation.checklists.tripod import tripod_items
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.results import Checklists, Findings


def fill_checklists(findings: Findings, patients: Patients, development: Development | None) -> Checklists:
    facts = Facts(findings, patients, development)
    metrics = metrics_items(facts)
    met, unmet, unknown = (sum(x.weight or 0 for x in metrics if x.answer == kind) for kind in ("yes", "no", "open"))
    applies = met + unmet + unknown
    return Checklists(metrics, met / applies, (met + unknown) / applies, tripod_items(facts))
