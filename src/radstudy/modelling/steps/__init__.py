"""Steps: whatever looks across patients before a learner does. A new step joins `AnyStep`."""

from radstudy.modelling.steps.step import Step

AnyStep = Step
