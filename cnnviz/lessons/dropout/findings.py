"""What a pair of runs shows, in words."""

from typing import Any

from cnnviz.lessons.dropout.experiment import is_finished
from cnnviz.lessons.kit.maths import num

CLEAR = 1.05  # one loss must be this many times another to count as higher


def findings(facts: dict[str, Any]) -> list[str]:
    runs = facts["runs"]
    plain, dropped = ([point["validation"]["loss"] for point in runs[name]] for name in ("without", "with"))
    lowest, best = min(plain), runs["without"][plain.index(min(plain))]["step"]
    start = f"Without dropout, the validation loss is lowest at step {best}: {num(lowest, 2)}."
    if not is_finished(facts["images"], runs):
        return [start, "The two runs have not both reached the end, so they cannot be compared."]
    overfits = plain[-1] > CLEAR * lowest
    if facts["rate"] == 0:
        verdict = "At a rate of 0 nothing is switched off, so the two runs are the same."
    elif dropped[-1] > CLEAR * plain[-1]:
        verdict = "In this run, dropout did harm. Try a lower rate, or another seed."
    elif plain[-1] <= CLEAR * dropped[-1]:
        verdict = "In this run, dropout made little difference."
    elif overfits:
        verdict = "Dropout holds it back, though it is no cure. More digits do more."
    else:
        verdict = "Dropout still helped."
    ending = f"It {'climbs to' if overfits else 'hardly climbs, and ends at'} {num(plain[-1], 2)}."
    return [f"{start} {ending} With dropout it ends at {num(dropped[-1], 2)}.", verdict]
