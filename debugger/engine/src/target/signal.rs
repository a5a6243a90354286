//! Unix signals by number, so that the real-time ones, which have no names, are signals too; and
//! the ways in which a process ends.

use nix::libc;

/// A Unix signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signal {
    /// Such as 6.
    pub number: i32,
    /// Such as `SIGABRT`; `SIGRT` for every real-time signal.
    pub name: &'static str,
}

/// Declares the signals that the engine treats specially.
macro_rules! special {
    ($($name:ident),*) => {
        $(pub(crate) const $name: Self = Self { number: libc::$name, name: stringify!($name) };)*
    };
}

impl Signal {
    special!(SIGABRT, SIGALRM, SIGCHLD, SIGCONT, SIGINT, SIGSEGV, SIGSTOP);
    special!(
        SIGKILL, SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH
    );

    pub(crate) fn numbered(number: i32) -> Self {
        let name = nix::sys::signal::Signal::try_from(number).map_or("SIGRT", |it| it.as_str());
        Self { number, name }
    }

    /// Whether the program gets it. The others serve only to stop it, which we have done.
    pub(crate) fn is_delivered(self) -> bool {
        !self.is_stop() && !matches!(self, Self::SIGURG | Self::SIGINT | Self::SIGTRAP)
    }

    /// Whether it is one of those that SIGCONT cancels.
    pub(super) fn is_stop(self) -> bool {
        matches!(
            self,
            Self::SIGSTOP | Self::SIGTSTP | Self::SIGTTIN | Self::SIGTTOU
        )
    }

    /// Its place in the kernel's sets of signals.
    pub(super) fn bit(self) -> u64 {
        1 << (self.number - 1)
    }

    /// Whether it is too commonplace to stop for.
    pub(super) fn is_routine(self) -> bool {
        matches!(
            self,
            Self::SIGCHLD | Self::SIGALRM | Self::SIGWINCH | Self::SIGCONT
        )
    }
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With this status.
    Code(i32),
    /// By this signal.
    Signal(Signal),
}

impl Exit {
    /// The status as a shell reports it, so 134 for an abort.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal.number,
        }
    }
}
