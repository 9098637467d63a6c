# The standard suite. Its tasks are frozen: any change to one raises the version.
#
# A task is a family of processes, of which each replicate draws its own member. {random: N} draws
# N coefficients, and {low, high} any other number. Tags name the abilities that a task tests.
version: 1
replicates: 50

shared:
  # No model may count on a level of 0 or a noise of 1.
  - &scale {sigma: {low: 0.5, high: 2, log: true}}
  - &units {<<: *scale, mu: {low: -20, high: 20}}
  # Eight origins, in a test part so short that a model fitted before it is hardly out of date.
  - &next {test: 8}
  - &spread {test: 29, step: 4}
  - &far {test: 59, horizon: 24, step: 5}
  - &once {test: 1}

tasks:
  ar1:
    tags: [short-memory]
    data: {<<: *units, type: ar, phi: {random: 1}, T: 208}
    evaluation: *next
  ma2:
    tags: [short-memory]
    data: {<<: *units, type: ma, theta: {random: 2}, T: 208}
    evaluation: *next
  arma21:
    tags: [short-memory]
    data: {<<: *units, type: arma, phi: {random: 2}, theta: {random: 1}, T: 208}
    evaluation: *next
  arma22:
    tags: [short-memory]
    data: {<<: *units, type: arma, phi: {random: 2}, theta: {random: 2}, T: 529}
    evaluation: *spread
  ar6:
    tags: [short-memory]
    data: {<<: *units, type: ar, phi: {random: 6}, T: 529}
    evaluation: *spread

  fractional:
    tags: [long-memory]
    data: {<<: *units, type: arfima, d: {low: 0.25, high: 0.48}, T: 529}
    evaluation: *spread
  antipersistent:
    tags: [long-memory]
    data: {<<: *units, type: arfima, d: {low: -0.48, high: -0.3}, T: 529}
    evaluation: *spread
  slow-ma:  # whose optimal weights die out over dozens of lags
    tags: [long-memory]
    data: {<<: *units, type: ma, theta: {low: 0.85, high: 0.97}, T: 529}
    evaluation: *spread

  seasonal-ar:
    tags: [seasons]
    data: {<<: *units, type: sarima, phi: {random: 1}, seasonal_phi: {low: 0.4, high: 0.9}, period: 12, T: 269}
    evaluation: *spread
  airline:
    tags: [seasons, trends]
    data:
      {<<: *scale, type: sarima, d: 1, D: 1, period: 12, T: 152,
       theta: {low: -0.7, high: -0.1}, seasonal_theta: {low: -0.8, high: -0.3}}
    evaluation: *next
  drifting-season:
    tags: [seasons]
    data:
      {<<: *units, type: structural, period: 7, slope: 0, T: 269,
       level: {low: 0.03, high: 0.3, log: true}, seasonal: {low: 0.03, high: 0.3, log: true}}
    evaluation: *spread
  long-season:
    tags: [seasons]
    data:
      {<<: *units, type: structural, period: 24, slope: 0, seasonal: 0, T: 389,
       level: {low: 0.05, high: 0.5, log: true}, amplitude: {low: 1, high: 4}}
    evaluation: *spread

  arima111:
    tags: [trends]
    data: {<<: *scale, type: arima, phi: {random: 1}, theta: {random: 1}, T: 208}
    evaluation: *next
  drift:
    tags: [trends]
    data: {<<: *scale, type: arima, theta: {random: 1}, mu: {low: -2, high: 2}, T: 208}
    evaluation: *next
  local-trend:
    tags: [trends]
    data:
      {<<: *units, type: structural, T: 208,
       level: {low: 0.1, high: 1, log: true}, slope: {low: 0.02, high: 0.3, log: true}}
    evaluation: *next
  near-unit-root:
    tags: [trends]
    data: {<<: *units, type: ar, phi: {low: 0.9, high: 0.99}, T: 208}
    evaluation: *next

  threshold:
    tags: [nonlinearity, regimes]
    data:
      {<<: *units, type: setar, T: 529, phi_low: {low: -0.7, high: 0.7}, phi_high: {low: -0.7, high: 0.7},
       intercept_low: {low: 0.5, high: 2}, intercept_high: {low: -2, high: -0.5}, threshold: {low: -0.5, high: 0.5}}
    evaluation: *spread
  two-slopes:
    tags: [nonlinearity]
    data:
      {<<: *units, type: setar, T: 529, phi_low: {low: -1.5, high: -0.5}, phi_high: {low: 0.3, high: 0.8},
       intercept_low: 0, intercept_high: 0}
    evaluation: *spread
  sine:
    tags: [nonlinearity]
    data:
      {<<: *units, type: nonlinear_ar, T: 529, phi: {low: -0.5, high: 0.5},
       amplitude: {low: 1, high: 2}, frequency: {low: 0.8, high: 2}}
    evaluation: *spread
  delayed-sine:
    tags: [nonlinearity]
    data:
      {<<: *units, type: nonlinear_ar, delay: 3, T: 1029, phi: {low: -0.5, high: 0.5},
       amplitude: {low: 1, high: 2}, frequency: {low: 0.8, high: 2}}
    evaluation: *spread

  switching-level:
    tags: [regimes]
    data:
      {<<: *units, type: markov_switching, T: 529, phi: {low: -0.3, high: 0.3}, stay: {low: 0.9, high: 0.98},
       intercepts: [{low: 1, high: 2.5}, {low: -2.5, high: -1}]}
    evaluation: *spread
  switching-slope:
    tags: [regimes]
    data:
      {<<: *units, type: markov_switching, T: 529, intercepts: [0, 0], stay: {low: 0.95, high: 0.99},
       phi: [{low: 0.6, high: 0.9}, {low: -0.9, high: -0.6}]}
    evaluation: *spread
  breaks:
    tags: [regimes]
    data: {<<: *units, type: breaks, T: 529, rate: {low: 0.01, high: 0.05, log: true}, size: {low: 2, high: 4}}
    evaluation: *spread

  garch:
    tags: [changing-variance]
    data:
      {<<: *units, type: ar_garch, T: 529, phi: {low: 0.3, high: 0.8},
       alpha: {low: 0.1, high: 0.2}, beta: {low: 0.7, high: 0.78}}
    evaluation: *spread
  arch:
    tags: [changing-variance, heavy-tails]
    data: {<<: *units, type: ar_garch, T: 529, phi: {low: -0.8, high: 0.8}, alpha: {low: 0.3, high: 0.55}, beta: 0}
    evaluation: *spread
  calm-and-wild:
    tags: [changing-variance]
    data:
      {<<: *units, type: markov_switching, T: 529, intercepts: [0, 0], phi: {low: 0.3, high: 0.8},
       scales: [1, {low: 3, high: 6}], stay: {low: 0.95, high: 0.99}}
    evaluation: *spread

  heavy-ar:
    tags: [heavy-tails]
    data: {<<: *units, type: ar, phi: {random: 2}, noise: student_t, df: 4, T: 208}
    evaluation: *next
  heavy-walk:
    tags: [heavy-tails, trends]
    data: {<<: *scale, type: arima, theta: {random: 1}, noise: student_t, df: 4, T: 208}
    evaluation: *next

  rare-counts:
    tags: [counts]
    data: {type: inar, phi: {low: 0.3, high: 0.8}, mu: {low: 0.3, high: 1}, T: 329}
    evaluation: *spread
  counts:
    tags: [counts]
    data: {type: inar, phi: {low: 0.3, high: 0.9}, mu: {low: 2, high: 20, log: true}, T: 229}
    evaluation: *spread

  gaps:
    tags: [gaps]
    data: {<<: *units, type: arma, phi: {random: 2}, theta: {random: 1}, missing: 0.2, T: 329}
    evaluation: *spread
  seasonal-gaps:
    tags: [gaps, seasons]
    data:
      {<<: *units, type: structural, period: 7, slope: 0, missing: 0.3, T: 329,
       level: {low: 0.1, high: 1, log: true}, amplitude: {low: 1, high: 4}}
    evaluation: *spread

  known-regressors:
    tags: [regressors]
    data: {<<: *units, type: ar, phi: {random: 2}, beta: [&effect {low: -2, high: 2}, *effect], T: 208}
    evaluation: *next
  irrelevant-regressors:
    tags: [regressors]
    data: {<<: *scale, type: arima, theta: {random: 1}, beta: [*effect, 0, 0, 0], T: 208}
    evaluation: *next
  leading-variables:
    tags: [regressors]
    data: {<<: *units, type: var, phi: {random: 1}, variables: 3, correlation: {low: 0, high: 0.6}, T: 329}
    evaluation: *spread

  thirty-points:
    tags: [few-points]
    data: {<<: *units, type: arma, phi: {random: 2}, theta: {random: 1}, T: 31}
    evaluation: *once
  fifty-points:
    tags: [few-points]
    data: {<<: *scale, type: arima, phi: {random: 1}, theta: {random: 1}, T: 51}
    evaluation: *once
  eight-years:
    tags: [few-points, seasons]
    data:
      {<<: *units, type: structural, period: 4, slope: 0, T: 33,
       level: {low: 0.1, high: 1, log: true}, amplitude: {low: 1, high: 4}}
    evaluation: *once

  far-cycle:
    tags: [long-horizons]
    data: {<<: *units, type: ar, phi: [{low: 1.2, high: 1.8}, {low: -0.98, high: -0.92}], T: 559}
    evaluation: *far
  far-season:
    tags: [long-horizons, seasons]
    data:
      {<<: *units, type: structural, period: 12, T: 559,
       level: {low: 0.1, high: 0.5, log: true}, slope: {low: 0.002, high: 0.02, log: true}}
    evaluation: *far
