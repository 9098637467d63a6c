"""`auto`: looks at the data, and combines the models that suit it. docs/methods.md has the rules."""
