//! Confines a replay, whose program may have come with a stranger's recording.
//!
//! Invariant: from `enter` on, the process and its copies can compute, print, and serve their
//! debugger. Any other system call fails.

use alloc::vec::Vec;
use core::ffi::c_long;
use core::mem::offset_of;
use libc::{seccomp_data, sock_filter};

/// The kernel's name for the x86-64 calling convention.
const ARCHITECTURE: u32 = 0xc000_003e;
const REFUSE: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;

const ALLOWED: &[c_long] = &[
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_poll,
    libc::SYS_close_range,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Lets the process make only the allowed calls. `None` if the kernel refuses.
pub fn enter() -> Option<()> {
    // SAFETY: it has no precondition.
    let own_id = unsafe { libc::getpid() } as u32;
    // Each of these is allowed with one value of one argument.
    let narrow = [
        (libc::SYS_write, 0, libc::STDOUT_FILENO as u32),
        (libc::SYS_write, 0, libc::STDERR_FILENO as u32),
        (libc::SYS_clone, 0, libc::CLONE_PARENT as u32),
        (libc::SYS_tgkill, 0, own_id),
        // A copy has another id, and asks for its debugger with a signal that does no harm.
        (libc::SYS_kill, 1, libc::SIGURG as u32),
    ];
    let mut filter = Vec::from([
        load(offset_of!(seccomp_data, arch)),
        branch(ARCHITECTURE, 1, 0),
        decide(REFUSE),
    ]);
    for (call, argument, value) in narrow {
        filter.extend([
            load(offset_of!(seccomp_data, nr)),
            branch(call as u32, 0, 3),
            load(offset_of!(seccomp_data, args) + 8 * argument),
            branch(value, 0, 1),
            decide(libc::SECCOMP_RET_ALLOW),
        ]);
    }
    filter.push(load(offset_of!(seccomp_data, nr)));
    for &call in ALLOWED {
        filter.extend([branch(call as u32, 0, 1), decide(libc::SECCOMP_RET_ALLOW)]);
    }
    filter.push(decide(REFUSE));
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    let no_cores = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the kernel only reads the two structs.
    let is_confined = unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_cores) == 0
            && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) == 0
    };
    is_confined.then_some(())
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn load(offset: usize) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32)
}

/// Skips so many instructions if what was loaded is the value, and so many if it is not.
fn branch(value: u32, if_equal: u8, if_not: u8) -> sock_filter {
    sock_filter {
        jt: if_equal,
        jf: if_not,
        ..instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value)
    }
}

fn decide(action: u32) -> sock_filter {
    instruction(libc::BPF_RET | libc::BPF_K, action)
}
