"""The uncompiled build, loaded beside the installed one so that the two can be compared in one process."""

import importlib
import sys
from functools import cache
from importlib.util import spec_from_file_location
from pathlib import Path

import online_regression


class _KernelSource:
    @staticmethod
    def find_spec(name, path, target=None):
        if name == "online_regression._kernel":
            return spec_from_file_location(name, Path(online_regression.__file__).with_name("_kernel.py"))
        return None


def _unload():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "online_regression"}


@cache
def plain_package():
    installed = _unload()
    sys.meta_path.insert(0, _KernelSource)
    try:
        return importlib.import_module("online_regression")
    finally:
        sys.meta_path.remove(_KernelSource)
        _unload()
        sys.modules.update(installed)
