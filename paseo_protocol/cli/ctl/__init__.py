"""`paseoctl`: see docs/paseoctl.md. `main`, `options` and `commands` load the rest only when it runs."""
