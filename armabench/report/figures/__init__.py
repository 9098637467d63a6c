"""The figures. Each function draws one, and says in a line how to read it."""
