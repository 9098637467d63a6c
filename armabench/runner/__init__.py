"""From cells to tasks, and tasks to outcomes, here or on a cluster."""
