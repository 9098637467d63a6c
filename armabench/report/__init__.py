"""Tables, verdicts, figures and pages, all rebuilt from the record alone."""
