from client.conftest import pytest_pyfunc_call  # noqa: F401 (it runs the tests that are coroutines)
