"""From a table, whatever it came from, to series."""
