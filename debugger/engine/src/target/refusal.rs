//! Works out why the kernel refused to let us trace, and names the narrowest remedy.

use std::fs;

use nix::errno::Errno;
use nix::unistd::{Pid, geteuid};

const CONTAINER: &str = "a security policy, such as a container's, forbids ptrace\n\
    help: start the container with `--cap-add=SYS_PTRACE`";

pub(super) fn of_launch() -> String {
    yama_cause(&yama_scope(), false)
        .unwrap_or(CONTAINER)
        .to_owned()
}

pub(super) fn of_attach(pid: Pid, errno: Errno) -> String {
    match fs::read_to_string(format!("/proc/{pid}/status")) {
        Err(_) => "there is no such process".to_owned(),
        Ok(_) if errno != Errno::EPERM && errno != Errno::EACCES => errno.desc().to_owned(),
        Ok(status) => attach_cause(&status, geteuid().as_raw(), &yama_scope()),
    }
}

/// Empty on a kernel without Yama.
fn yama_scope() -> String {
    fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default()
}

fn attach_cause(status: &str, our_user: u32, yama_scope: &str) -> String {
    let field = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name));
        line.and_then(|values| values.split_whitespace().next())
            .unwrap_or("0")
    };
    let (tracer, owner) = (field("TracerPid:"), field("Uid:"));
    if field("State:") == "Z" {
        "it has already ended".to_owned()
    } else if tracer != "0" {
        format!("process {tracer} is already tracing it\nhelp: detach that debugger first")
    } else if our_user != 0 && owner != our_user.to_string() {
        format!("it belongs to user {owner}\nhelp: run the debugger as that user")
    } else {
        yama_cause(yama_scope, true).unwrap_or(CONTAINER).to_owned()
    }
}

fn yama_cause(scope: &str, attaching: bool) -> Option<&'static str> {
    match scope.trim() {
        "1" if attaching => Some(
            "kernel.yama.ptrace_scope is 1, so a debugger may trace only what it starts\n\
             help: start the program from the debugger, or run the debugger with CAP_SYS_PTRACE",
        ),
        "2" => Some(
            "kernel.yama.ptrace_scope is 2, so tracing needs CAP_SYS_PTRACE\n\
             help: run the debugger with that capability, for example under sudo",
        ),
        "3" => Some(
            "kernel.yama.ptrace_scope is 3, so tracing is off until the next boot\n\
             help: debug a core file instead, with `--core`",
        ),
        _ => None,
    }
}

/// Why a binary on a `noexec` mount does not start.
pub(super) fn of_mount(binary: &std::path::Path) -> String {
    let temporary = std::env::temp_dir();
    if binary.starts_with(&temporary) {
        return format!(
            "the temporary folder {} is mounted `noexec`\n\
             help: set TMPDIR to a folder from which programs may run",
            temporary.display()
        );
    }
    "its folder is mounted `noexec`\nhelp: build it in a folder from which programs may run".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(tracer: u32, user: u32) -> String {
        format!(
            "State:\tS (sleeping)\nTracerPid:\t{tracer}\nUid:\t{user}\t{user}\t{user}\t{user}\n"
        )
    }

    #[test]
    fn the_most_specific_cause_is_named() {
        assert!(attach_cause(&status(77, 5), 6, "1\n").contains("process 77"));
        assert!(attach_cause(&status(0, 5), 6, "1\n").contains("user 5"));
        assert!(attach_cause(&status(0, 5), 5, "1\n").contains("ptrace_scope is 1"));
        assert!(attach_cause(&status(0, 5), 5, "").contains("container"));
    }

    #[test]
    fn descendants_only_does_not_explain_a_refused_launch() {
        assert_eq!(yama_cause("1\n", false), None);
        assert!(yama_cause("2\n", false).is_some());
    }
}
