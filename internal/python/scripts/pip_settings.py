"""Prints, as JSON, the settings that pip install would take from its files and variables.

It does not import pip, which an environment that uv has made lacks.
"""

import configparser
import json
import os
import sys


def files() -> list:
    """Returns the files that pip's manual lists, weakest first."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep) + ["/Library/Application Support"]
    own = ["~/.pip", os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "pip"), "~/Library/Application Support/pip"]
    folders = [os.path.join(folder, "pip") for folder in shared] + ["/etc"] + ([] if os.path.exists(named) else own) + [sys.prefix]
    return [os.path.expanduser(os.path.join(folder, "pip.conf")) for folder in folders] + [named]


parser = configparser.RawConfigParser()
parser.read(files())
settings = [item for section in ("global", "install") if parser.has_section(section) for item in parser.items(section)]
settings += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_") and value]
print(json.dumps({name.lower().replace("_", "-").lstrip("-"): value for name, value in settings}))
