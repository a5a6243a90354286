//! Lends a terminal to the program while it runs, so that it gets the input and Ctrl-C.
//!
//! Invariant: the program's modes, such as raw input, hold only while the terminal is lent. At a
//! stop, and however the program ends, it has the modes that it had before.

use std::io::stdin;
use std::os::fd::{AsFd, OwnedFd};

use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

pub(super) struct Terminal {
    device: OwnedFd,
    /// Who gets the foreground, if this is our own terminal.
    program_group: Option<Pid>,
    /// While it is lent, the modes to go back to.
    own_modes: Option<Termios>,
    /// The program's modes, if they differed from ours when it last stopped.
    program_modes: Option<Termios>,
}

impl Terminal {
    /// The terminal on standard input, if there is one and we are in its foreground.
    pub fn ours(program_group: Pid) -> Option<Self> {
        (tcgetpgrp(stdin()) == Ok(getpgrp())).then_some(())?;
        let device = stdin().as_fd().try_clone_to_owned().ok()?;
        Some(Self::new(device, Some(program_group)))
    }

    /// One that the program was given for itself.
    pub fn other(device: OwnedFd) -> Self {
        Self::new(device, None)
    }

    fn new(device: OwnedFd, program_group: Option<Pid>) -> Self {
        Self {
            device,
            program_group,
            own_modes: None,
            program_modes: None,
        }
    }

    // The calls here and in `take_back` fail only once the terminal has hung up.
    pub fn lend(&mut self) {
        if self.own_modes.is_some() {
            return;
        }
        self.own_modes = tcgetattr(&self.device).ok();
        if let Some(modes) = &self.program_modes {
            let _ = tcsetattr(&self.device, SetArg::TCSANOW, modes);
        }
        if let Some(group) = self.program_group {
            let _ = tcsetpgrp(&self.device, group);
        }
    }

    pub fn take_back(&mut self) {
        let Some(own_modes) = self.own_modes.take() else {
            return;
        };
        // A background process that changes the terminal is stopped unless it blocks SIGTTOU.
        let Ok(mask) = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK) else {
            return;
        };
        if self.program_group.is_some() {
            let _ = tcsetpgrp(&self.device, getpgrp());
        }
        self.program_modes = tcgetattr(&self.device).ok().filter(|it| *it != own_modes);
        if self.program_modes.is_some() {
            let _ = tcsetattr(&self.device, SetArg::TCSANOW, &own_modes);
        }
        let _ = mask.thread_set_mask();
    }

    /// Leaves a program that is let go its modes, unless we still need the terminal ourselves.
    pub fn release(mut self) {
        if self.program_group.is_none() {
            self.lend();
            self.own_modes = None;
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.take_back();
    }
}
