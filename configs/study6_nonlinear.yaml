# Study 6: linear against nonlinear processes.
replicates: 10
models:
  lstm:
  fast_arima:
sweep:
  data:
    - {type: ar, phi: [0.5]}
    - {type: ar, phi: [0.5], noise: student_t, df: 4}
    - {type: ar_garch}
    - {type: setar}
    - {type: nonlinear_ar}
  data.T: [20000]
