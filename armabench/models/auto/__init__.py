"""`auto`, the default forecast. docs/methods.md says how it works."""
