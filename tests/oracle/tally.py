"""What a run of generated programs must show, whichever generator made them."""

import collections


def check_outcomes(label, outcomes, *, sound_above, faulty_above, invalid_below):
    """`outcomes` holds the programs' texts by verdict, and the bounds are numbers of programs."""
    counts = collections.Counter({outcome: len(texts) for outcome, texts in outcomes.items()})
    faulty = counts["found"] + counts["missed"]
    print(f"\n{label}: {dict(counts.most_common())}, recall {counts['found'] / max(faulty, 1):.1%}")

    assert not outcomes["false"], "a false error:\n" + min(outcomes["false"], key=len)
    # The generator must keep making programs of both kinds, and few that fail for other reasons.
    assert counts["sound"] > sound_above
    assert faulty > faulty_above
    assert counts["invalid"] < invalid_below, min(outcomes["invalid"], key=len)
    # A short run has few faulty programs, so it is allowed for chance.
    least = 0.9 if faulty >= 1000 else 0.8
    assert counts["found"] >= least * faulty, "a fault that was missed:\n" + min(outcomes["missed"], key=len)
