"""Regression on lags, the calendar and regressors: boosted trees, or any other estimator."""
