"""Whole jobs, a file each. The command line and the Python API both call these."""
