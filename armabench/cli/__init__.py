"""Arguments, exit codes, progress and terminal tables. Imports wait until a command needs them."""
