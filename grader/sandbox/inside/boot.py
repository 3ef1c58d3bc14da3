"""Run by path in a fresh interpreter, with the module to start and its settings as arguments."""

import importlib
import json
import os
import sys
import types

if __name__ == "__main__":
    role, settings = sys.argv[1], json.loads(sys.argv[2])
    sys.path[:] = settings["path"]
    package = sys.modules["_inside"] = types.ModuleType("_inside")
    package.__path__ = [os.path.dirname(__file__)]
    importlib.import_module(f"_inside.{role}").main(settings)
