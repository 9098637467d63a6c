# Study 4: does stacking layers help? On a linear process and on two nonlinear ones.
replicates: 10
models:
  1 layer: {type: lstm}
  2 layers: {type: lstm, layers: 2}
  3 layers: {type: lstm, layers: 3}
sweep:
  data:
    - {type: ar, phi: [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3]}
    - {type: setar}
    - {type: nonlinear_ar}
  data.T: [20000]
