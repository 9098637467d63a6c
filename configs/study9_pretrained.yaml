# Study 9: pretrained models against the optimum. Needs the extra: pip install '.[pretrained]'
replicates: 10
models:
  chronos-2: {type: chronos, model: amazon/chronos-2, context: 512}
  bolt-tiny: {type: chronos, model: amazon/chronos-bolt-tiny, context: 512}
  lstm:
  fast_arima:
evaluation: {test: 200, step: 10, window: 512}
sweep:
  data:
    - {type: ar, phi: [0.5]}
    - {type: arfima}
    - {type: nonlinear_ar}
  data.T: [712]
