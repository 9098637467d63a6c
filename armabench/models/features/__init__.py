"""What models read beside the values: regressors, seasons and the calendar."""
