"""Pages, figures and files, from the record alone."""
