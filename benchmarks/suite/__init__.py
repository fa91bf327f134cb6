"""Each feature through each interface, beside its floor and beside an earlier commit."""
