"""Lets a folder's tests need more than Python: they run only on request, and must not skip once asked for."""

import os

import pytest


def hooks_for(variable, needs):
    """Returns `pytest_pycollect_makemodule`, `pytest_runtest_makereport` and `pytest_make_collect_report`."""
    is_requested = os.environ.get(variable) == "1"

    class SkippedModule(pytest.Module):
        """Skips a test file without importing it, so that it may import what it needs at its top."""

        def collect(self):
            pytest.skip(f"{self.path.name} needs {needs}")

    def make_module(module_path, parent):
        return None if is_requested else SkippedModule.from_parent(parent, path=module_path)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def refuse_skip():
        report = yield
        if is_requested and report.skipped:
            report.outcome, report.longrepr = "failed", f"{variable}=1 allows no skip: {report.longrepr}"
        return report

    return make_module, refuse_skip, refuse_skip
