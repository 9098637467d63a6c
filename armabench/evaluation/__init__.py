"""The one path by which every model is backtested, audited, scored and compared."""
