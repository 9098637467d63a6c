"""Sizes past which input is refused before any work. docs/config.md lists them."""

SERIES_LENGTH = 10_000_000
FILE_BYTES = 1_000_000_000
FILE_ROWS = 20_000_000
FILE_CELLS = 100_000_000
TASKS = 1_000_000
HORIZON = 10_000
FORECASTS_PER_TASK = 10_000_000
PERIOD = 10_000
YAML_BYTES = 1_000_000
YAML_DEPTH = 20
YAML_VALUES = 200_000  # counted with aliases expanded
