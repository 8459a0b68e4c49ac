"""The figures of a triage record. Shares are of the findings that have a verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from triage_records import UNTRIAGED, VERDICTS, Label, Place


def table(labels: dict[Place, Label]) -> Iterator[str]:
    """Markdown rows: the verdicts of each rule, then of all."""
    rules = defaultdict(list)
    for place, label in labels.items():
        rules[place.code].append(label)
    yield "| Rule | Findings | Real | Deliberate | False | Untriaged | Errors | Real errors |"
    yield "|---|---|---|---|---|---|---|---|"
    for name, group in [*sorted(rules.items()), ("all", list(labels.values()))]:
        found, errors = _verdicts(group)
        shares = (_share(found, verdict) for verdict in VERDICTS)
        cells = [name, found.total(), *shares, found[UNTRIAGED], errors.total(), _share(errors, "real")]
        yield f"| {' | '.join(map(str, cells))} |"


def summary(labels: dict[Place, Label]) -> str:
    found, errors = _verdicts(labels.values())
    shares = ", ".join(f"{_share(found, verdict)} {verdict}" for verdict in VERDICTS)
    return f"{found.total()} findings: {shares}; {errors.total()} errors: {_share(errors, 'real')} real"


def _verdicts(labels: Iterable[Label]) -> tuple[Counter[str], Counter[str]]:
    """How often each verdict was given to any finding, and to an error."""
    found: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for label in labels:
        found[label.verdict] += 1
        errors[label.verdict] += label.severity == "error"
    return found, errors


def _share(verdicts: Counter[str], verdict: str) -> str:
    count = verdicts[verdict]
    return f"{count} ({count / (verdicts.total() - verdicts[UNTRIAGED]):.0%})" if count else "0"
