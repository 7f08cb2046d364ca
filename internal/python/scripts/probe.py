"""Prints what decides which wheels this interpreter can load."""

import importlib.util
import json
import os
import sys


def glibc() -> int:
    try:
        return int(os.confstr("CS_GNU_LIBC_VERSION").split(".")[1])
    except (AttributeError, OSError, ValueError):
        return 0


print(json.dumps({
    "executable": sys.executable,
    "version": "%d.%d" % sys.version_info[:2],
    "system": sys.platform,
    "machine": os.uname().machine,
    "glibc": glibc(),
    "pip": importlib.util.find_spec("pip") is not None,
}))
