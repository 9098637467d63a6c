"""The one loose type: a block as YAML or JSON holds it, before or after it is validated."""

from typing import Any

Settings = dict[str, Any]
