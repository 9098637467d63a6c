"""The run folder and its SQLite record. docs/run-folder.md describes the format."""
