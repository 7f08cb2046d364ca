"""Shortens the start and the end of a Python process that a spare JVM starts.

Spark puts PySpark on the path as a zip without bytecode, so the driver and each worker compile it
anew. This module keeps the bytecode beside itself. It then takes itself off the path, and runs the
sitecustomize that it has hidden, if any.
"""

import importlib.util
import marshal
import os
import sys
import types
import zipimport

FOLDER: str = os.path.dirname(__file__)


class CachingImporter(zipimport.zipimporter):
    """Imports from Spark's own zips, with the same paths and sources as zipimporter."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        folder, name = os.path.split(self.archive)
        if not folder.endswith("/python/lib") or not name.startswith(("pyspark.", "py4j-")):
            raise zipimport.ZipImportError("not one of Spark's zips", path=path)
        stat = os.stat(self.archive)
        self.stamp: bytes = repr((self.archive, stat.st_size, stat.st_ctime_ns, sys.flags.optimize)).encode()

    def get_filename(self, fullname: str) -> str:
        # zipimporter compiles the module to learn this.
        return self.get_code(fullname).co_filename

    def get_code(self, fullname: str) -> types.CodeType:
        key = importlib.util.source_hash(self.stamp).hex()
        path = os.path.join(FOLDER, f"{sys.implementation.cache_tag}-{key}", fullname)
        try:
            with open(path, "rb") as file:
                return marshal.loads(file.read())
        except (OSError, EOFError, ValueError):
            code = super().get_code(fullname)
        try:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            with open(f"{path}-{os.getpid()}", "wb") as file:
                marshal.dump(code, file)
            os.replace(file.name, path)
        except OSError:
            pass  # The next process compiles it again.
        return code

    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        if module.__name__ == "pyspark.accumulators":
            shorten_poll(module)


def shorten_poll(accumulators: types.ModuleType) -> None:
    """SparkContext.stop waits for the accumulator server's next poll, which is up to 0.5 s away."""
    for name, server in vars(accumulators).items():
        if name.startswith("Accumulator") and hasattr(server, "serve_forever"):
            server.serve_forever = polling_often(server.serve_forever)


def polling_often(serve: types.FunctionType) -> types.FunctionType:
    return lambda server, poll_interval=0.02: serve(server, poll_interval)


def step_aside() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    sys.path_importer_cache.clear()
    os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].replace(os.pathsep + FOLDER, "")
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        sys.modules[__name__] = this
        if error.name != __name__:
            raise


# Before 3.10, zipimporter has no exec_module and never calls get_code.
if sys.version_info >= (3, 10):
    sys.path_hooks.insert(0, CachingImporter)
step_aside()
