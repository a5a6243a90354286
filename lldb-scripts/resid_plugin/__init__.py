"""The lldb and gdb plugins. Only the modules named after a debugger import it."""
