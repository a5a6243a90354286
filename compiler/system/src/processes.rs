//! Ends a child of ours together with what it started.

use std::fs;
use std::process::{Child, Output};
use std::sync::mpsc::channel;
use std::time::Duration;
use std::{io, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// How long a child may take over the signal before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// What the child printed, and whether it ran out of time. If so it was sent the signal, and all of
/// its descendants were killed.
pub fn wait_at_most(child: Child, limit: Duration, signal: i32) -> io::Result<(Output, bool)> {
    let pid = Pid::from_raw(child.id() as i32);
    let (sender, ended) = channel();
    thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    if let Ok(output) = ended.recv_timeout(limit) {
        return Ok((output?, false));
    }
    // Once it has ended, nothing says whose they were.
    let descendants = descendants(pid);
    _ = kill(pid, Signal::try_from(signal)?);
    for descendant in descendants {
        _ = kill(descendant, Signal::SIGKILL);
    }
    let output = ended.recv_timeout(GRACE).or_else(|_| {
        _ = kill(pid, Signal::SIGKILL);
        ended.recv_timeout(GRACE)
    });
    Ok((output.map_err(io::Error::other)??, true))
}

fn descendants(root: Pid) -> Vec<Pid> {
    let parent_of = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some((
            Pid::from_raw(pid),
            Pid::from_raw(parent.trim().parse().ok()?),
        ))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let parents: Vec<_> = entries.filter_map(parent_of).collect();
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&ancestor) = found.get(next) {
        let children = parents.iter().filter(|&&(_, parent)| parent == ancestor);
        found.extend(children.map(|&(child, _)| child));
        next += 1;
    }
    found.split_off(1)
}
