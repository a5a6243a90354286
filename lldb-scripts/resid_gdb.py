"""Resid for gdb. Load it with `source lldb-scripts/resid_gdb.py`."""

import os
import sys


def _load_resid() -> None:
    """gdb runs this file in the namespace of its prompt, which is left as it was."""
    folder = os.path.dirname(os.path.realpath(__file__))
    if folder not in sys.path:
        sys.path.insert(0, folder)

    from resid_plugin import gdb_commands, gdb_formatters

    gdb_commands.allow_any_letter()
    gdb_commands.register()
    gdb_formatters.register()


_load_resid()
