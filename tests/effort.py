"""Sets how many examples the slowest tests try. `PASEO_THOROUGH_TESTS=1`, as in CI, asks for more."""

import os


def examples(*, quick, thorough):
    return thorough if os.environ.get("PASEO_THOROUGH_TESTS") == "1" else quick
