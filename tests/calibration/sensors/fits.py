"""Reads fits, and stands in for a bench."""


def figures(fit):
    return {check.name: check.value for check in fit.checks}


def failures(fit):
    failed = [check for check in fit.checks if not check.passed]
    assert all(check.remedy for check in failed)
    return [check.name for check in failed]


class ScriptedBench:
    """Each step sees the next of the given lists of samples, or what a function of the step gives."""

    def __init__(self, *takes, answer=None):
        self._takes, self._answer = iter(takes), answer
        self.hints = []

    def watch(self, step):
        return iter(self._answer(step) if self._answer else next(self._takes))

    def tell(self, hint):
        self.hints.append(hint)
