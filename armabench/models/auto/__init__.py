"""`auto`: combines the models that suit the data. docs/methods.md has the rules."""
