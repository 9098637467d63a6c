# US electric and gas utilities: the last 30 months in one go. Needs a download.
#
# Get the CSV from https://fred.stlouisfed.org/series/IPG2211A2N (Federal Reserve Board) and put
# it beside this file, or name it with --set data.path=FILE.
#
# auto_arima has the arguments of a classic tutorial. There the search saw the test part too;
# here it sees the training part alone.
replicates: 5
data: {type: csv, path: IPG2211A2N.csv, start: 1985-01, end: 2019-06}
models:
  auto_arima:
    {start_p: 1, d: 1, start_q: 1, max_p: 3, max_q: 3, start_P: 1, D: 1, start_Q: 1, max_P: 2,
     max_Q: 2, m: 12, information_criterion: aic, maxiter: 10}
  fast_arima:
  lstm:
evaluation: {test: 30, horizon: 30}
