"""The command lines: arguments, files, git, the clock and printing. Nothing imports this package."""
