//! The plugins, in the real lldb and gdb. `resid-debug` is the oracle.

mod commands;
mod launch;
mod lldb_dap;
mod values;

use resid_test_support::{Host, Scratch};

/// What follows each `MARK` among these commands, with the plugin loaded.
fn session(host: Host, build: &Scratch, commands: &[&str]) -> Vec<String> {
    host.sections(build, &[&[&*host.load_plugin()], commands].concat())
}
