"""Sets how many examples the slowest random tests try. `PASEO_THOROUGH_TESTS=1` asks for more."""

import os


def examples(*, quick, thorough):
    return thorough if os.environ.get("PASEO_THOROUGH_TESTS") == "1" else quick
