//! The processes that we have forked from one program, and have not yet seen end.

use std::cell::RefCell;
use std::rc::Rc;

use nix::unistd::Pid;

use super::kernel;

/// Shared by the program and all its copies.
#[derive(Clone, Default)]
pub(super) struct Family(Rc<RefCell<Vec<Pid>>>);

impl Family {
    pub fn add(&self, pid: Pid) {
        self.0.borrow_mut().push(pid);
    }

    /// Forgets one that has ended, whose id may now go to a stranger. Says whether it was known.
    pub fn forget(&self, pid: Pid) -> bool {
        let mut members = self.0.borrow_mut();
        let index = members.iter().position(|&member| member == pid);
        index.map(|index| members.swap_remove(index)).is_some()
    }

    pub fn end(&self, pid: Pid) {
        if self.forget(pid) {
            kernel::end(pid);
        }
    }

    pub fn end_all(&self) {
        self.0.take().into_iter().for_each(kernel::end);
    }
}
