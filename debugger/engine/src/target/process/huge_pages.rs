//! Gives a forked program its huge pages back.
//!
//! The first write after a fork breaks a huge page into small ones, and a program that reads a large
//! heap at random is a third slower on those. Invariant: only how memory is backed changes.

use std::fs;

use nix::libc;

use super::{Process, parse_mapping};
use crate::Result;

/// The kilobytes at the two ends of a mapping that may be too short for a huge page.
const ENDS: u64 = 4096;

impl Process {
    /// Rejoins the pages of each mapping that wants huge ones and has lost most of them. Says whether
    /// there was any. This walks the page tables.
    pub fn rejoin_huge_pages(&mut self) -> Result<bool> {
        let report = fs::read(format!("/proc/{}/smaps", self.pid)).unwrap_or_default();
        let broken = broken_mappings(&String::from_utf8_lossy(&report));
        for &(start, size) in &broken {
            // A kernel that refuses, as before Linux 6.1, leaves the program as it was.
            let advice = libc::MADV_COLLAPSE as u64;
            self.system_call(libc::SYS_madvise, [start, size, advice, 0, 0, 0])?;
        }
        Ok(!broken.is_empty())
    }
}

/// The start and the size of each.
fn broken_mappings(report: &str) -> Vec<(u64, u64)> {
    let mut broken = Vec::new();
    let (mut addresses, mut resident, mut huge) = (0..0, 0, 0);
    for line in report.lines() {
        let mut words = line.split_whitespace();
        let label = words.next().unwrap_or_default();
        let mut kilobytes = || words.next().and_then(|it| it.parse().ok()).unwrap_or(0u64);
        match label {
            "Anonymous:" => resident = kilobytes(),
            "AnonHugePages:" => huge = kilobytes(),
            // This ends the lines of a mapping.
            "VmFlags:" if words.any(|flag| flag == "hg") && resident > 2 * huge + ENDS => {
                broken.push((addresses.start, addresses.end - addresses.start));
            }
            _ => addresses = parse_mapping(line).map_or(addresses, |it| it.addresses),
        }
    }
    broken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mapping_that_wants_huge_pages_and_has_lost_them_is_broken() {
        let mapping = |start: u64, huge: u64, flags: &str| {
            let end = start + (64 << 20);
            format!(
                "{start:x}-{end:x} rw-p 00000000 00:00 0 \nRss:     65536 kB\nAnonymous:  65536 kB\n\
                 AnonHugePages:  {huge} kB\nTHPeligible:    1\nVmFlags: rd wr mr mw me ac {flags}\n"
            )
        };
        let report = [
            mapping(1 << 30, 61_440, "hg "),
            mapping(2 << 30, 2048, "hg "),
            mapping(3 << 30, 0, ""),
        ];
        assert_eq!(broken_mappings(&report.concat()), [(2 << 30, 64 << 20)]);
    }
}
