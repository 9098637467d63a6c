"""Figures from R 4.5.3 and forecast 9.0.2, on the data sets that pmdarima ships."""

# data set, log, blanked positions, order, seasonal order, period, constant; then the
# log-likelihood, AICc, first standard error, and the mean and upper 95% end at steps 1 and 12.
FITS = [
    ("airpassengers", True, [], [0, 1, 1], [0, 1, 1], 12, False,
     244.6995, -483.2101, 0.0896, [6.11019, 6.16802], [6.18276, 6.32927]),
    ("airpassengers", False, [], [2, 1, 1], [0, 1, 0], 12, False,
     -504.9239, 1018.1652, 0.0888, [445.635, 465.508], [468.185, 503.26]),
    ("airpassengers", True, [30, 31, 77, 100], [0, 1, 1], [0, 1, 1], 12, False,
     234.9841, -463.7731, 0.0880, [6.11061, 6.16874], [6.18377, 6.327]),
    ("lynx", False, [], [2, 0, 2], [0, 0, 0], 1, True,
     -932.0837, 1876.9525, 0.0985, [2989.88, 1645.54], [4700.75, 4779.68]),
    ("lynx", True, [], [8, 0, 0], [0, 0, 0], 1, True,
     -80.0568, 182.2494, 0.0927, [7.8829, 6.95518], [8.86586, 9.07922]),
    ("lynx", True, [0, 10, 11, 12, 60], [2, 0, 0], [0, 0, 0], 1, True,
     -83.5073, 175.3991, 0.0615, [7.80724, 6.79944], [8.81388, 9.26245]),
    ("wineind", False, [], [1, 1, 2], [0, 1, 1], 12, False,
     -1496.9867, 3004.3556, 0.0449, [25447, 25992.9], [29980.5, 30870]),
    ("woolyrnq", False, [], [1, 0, 0], [0, 1, 1], 4, True,
     -857.7930, 1723.9497, 0.0631, [5764.35, 5742.23], [6588.14, 7472.47]),
    ("austres", False, [], [0, 2, 1], [1, 0, 0], 4, False,
     -322.9323, 652.1537, 0.0974, [17704.8, 18182.4], [17724.8, 18449.6]),
    ("austres", False, [], [1, 1, 0], [0, 0, 0], 4, True,
     -329.3859, 665.0574, 0.0864, [17703.1, 18261], [17723.5, 18416.3]),
    ("ausbeer", False, [], [1, 1, 2], [0, 1, 1], 4, False,
     -858.1464, 1726.5928, 0.2012, [476.519, 403.824], [507.095, 463.262]),
    ("heartrate", False, [], [0, 1, 2], [0, 0, 0], 1, False,
     -123.5220, 253.2095, 0.1066, [82.2577, 82.1419], [83.3342, 91.358]),
]  # fmt: skip

# data set, period, ndiffs, nsdiffs, Ljung-Box at 10 lags, and the ACF and PACF at lag 10.
DIAGNOSTICS = [
    ("airpassengers", 12, 1, 1, 857.0686, 0.702720, 0.166051),
    ("lynx", 1, 0, 0, 215.4452, 0.513907, -0.081160),
    ("wineind", 12, 1, 1, 47.3525, -0.146686, -0.029498),
    ("woolyrnq", 4, 1, 1, 492.6916, 0.359908, -0.018239),
    ("austres", 4, 2, 0, 650.0950, 0.664712, -0.018569),
    ("ausbeer", 4, 1, 1, 968.3518, 0.418681, -0.095157),
    ("heartrate", 1, 2, 0, 684.0447, 0.301147, -0.037629),
    ("sunspots", 12, 1, 0, 20171.3573, 0.778191, -0.045430),
]

# `ets`: data set, period, form, damped; then the log-likelihood with the constant that R leaves
# out, and the mean and upper 95% end at steps 1 and 8.
SMOOTHERS = [
    ("airpassengers", 12, "MAM", True, -526.084, [441.802, 609.365], [475.717, 716.604]),
    ("airpassengers", 12, "MNM", False, -562.158, [438.468, 632.182], [481.77, 724.055]),
    ("ausbeer", 4, "AAA", False, -883.407, [479.512, 401.543], [511.331, 446.456]),
    ("ausbeer", 4, "MAM", False, -862.585, [480.42, 401.516], [514.622, 441.627]),
    ("austres", 1, "AAN", False, -332.864, [17704.4, 18004.9], [17724.9, 18163.3]),
    ("austres", 1, "MAN", True, -332.308, [17702.4, 17966.4], [17726.1, 18148.2]),
    ("lynx", 1, "ANN", False, -968.319, [3395.93, 3395.93], [5733.48, 10007]),
    ("woolyrnq", 4, "ANA", False, -892.114, [5988.45, 6354.35], [6865.54, 8306.99]),
    ("woolyrnq", 4, "MNA", False, -887.628, [6046.31, 6393.83], [6962.94, 8840.43]),
]

# `thetaf`: data set, period; then the mean and upper 95% end at steps 1 and 8.
THETAS = [
    ("airpassengers", 12, [440.078, 601.101], [461.16, 652.363]),
    ("ausbeer", 4, [503.791, 403.709], [536.922, 449.777]),
    ("austres", 4, [17684.8, 17870.9], [17790.4, 18169.6]),
    ("lynx", 1, [3397.57, 3409.07], [5735.13, 10020.1]),
    ("wineind", 12, [24662.8, 24912.2], [29016.1, 29503]),
]

# `Arima` with `xreg`, on the logs of wineind: order, seasonal order, constant, blanked positions;
# then the log-likelihood, the first slope and its standard error, and step 3's mean and upper end.
REGRESSIONS = [
    ([1, 0, 1], [0, 0, 0], True, [], 30.7581, 0.00243, 0.02091, 10.12574, 10.54429),
    ([0, 1, 1], [0, 1, 1], False, [], 155.4287, 0.00035, 0.00871, 10.37488, 10.55725),
    ([2, 0, 0], [1, 0, 0], True, [10, 11, 90], 139.0109, 0.00104, 0.00833, 10.36821, 10.57648),
]
