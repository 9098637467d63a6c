"""From YAML to validated cells, with every mistake reported together and by line."""
