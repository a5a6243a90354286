//! Lends our terminal to the program while it runs, so that it gets the input and Ctrl-C.

use std::io::stdin;

use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

pub(super) struct Terminal {
    program_group: Pid,
    lent: bool,
}

impl Terminal {
    /// The terminal on standard input, if there is one and we are in its foreground.
    pub fn ours(program_group: Pid) -> Option<Self> {
        (tcgetpgrp(stdin()) == Ok(getpgrp())).then_some(Self {
            program_group,
            lent: false,
        })
    }

    pub fn lend(&mut self) {
        if !self.lent {
            self.lent = tcsetpgrp(stdin(), self.program_group).is_ok();
        }
    }

    pub fn take_back(&mut self) {
        if !std::mem::take(&mut self.lent) {
            return;
        }
        // A background process that claims the terminal is stopped unless it blocks SIGTTOU.
        if let Ok(mask) = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK) {
            // These fail only once the terminal has hung up.
            let _ = tcsetpgrp(stdin(), getpgrp());
            let _ = mask.thread_set_mask();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.take_back();
    }
}
