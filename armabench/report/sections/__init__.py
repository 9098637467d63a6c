"""The sections of a run's page. A new one is a function here, and an entry in `run_page.py`."""
