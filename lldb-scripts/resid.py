"""Resid for lldb. Load it with `command script import lldb-scripts/resid.py`."""

from __future__ import annotations

import lldb

# lldb has put this folder on the path. It looks up classes and functions by their full names,
# starting from this module.
from resid_plugin import lldb_commands, lldb_formatters


def __lldb_init_module(debugger: lldb.SBDebugger, _session: object) -> None:
    lldb_commands.register(debugger, f"{__name__}.lldb_commands")
    lldb_formatters.register(debugger, f"{__name__}.lldb_formatters")
