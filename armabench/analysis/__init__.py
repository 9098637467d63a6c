"""What a record shows: summaries, comparisons, verdicts; and the diagnosis of a series."""
