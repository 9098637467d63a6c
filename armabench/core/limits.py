"""Sizes past which input is refused before any work. docs/config.md lists them."""

SERIES_LENGTH = 10_000_000
LONG_MEMORY_LENGTH = 200_000  # its exact optimum takes time in the square of this
GAPPED_LONG_MEMORY_LENGTH = 5000  # and with gaps, in its cube
STRUCTURAL_PERIOD = 400  # a step of its filter takes time in the square of this
FLOOR_LENGTH = 100_000
PRETRAINING_POINTS = 100_000_000
FILE_BYTES = 1_000_000_000
FILE_ROWS = 20_000_000
FILE_CELLS = 100_000_000
REGRESSORS = 500  # a category counts once for each of its labels
TASKS = 1_000_000
HORIZON = 10_000
FORECASTS_PER_TASK = 10_000_000
NUMBERS_PER_TASK = 50_000_000  # forecasts and the ends of their intervals
PERIOD = 10_000
LONGER_PERIOD = 1_000_000
NETWORK_WEIGHTS = 50_000_000
NETWORK_BATCH_CELLS = 200_000_000  # batch size x chunk size x hidden units x layers
TRAINING_STEPS = 1_000_000
ARIMA_ORDER = 100
ARIMA_CANDIDATES = 20_000  # in an exhaustive search
ENSEMBLE_MEMBERS = 50
YAML_BYTES = 1_000_000
YAML_DEPTH = 20
YAML_VALUES = 200_000  # counted with aliases expanded
