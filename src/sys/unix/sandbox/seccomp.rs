//! A seccomp filter that denies every socket but Unix ones, and io_uring, which can open its own.

use std::io;

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};

/// The `AUDIT_ARCH_*` of this build. These have no `socketcall`, whose arguments a filter cannot see.
const ARCHITECTURE: Option<u32> = if cfg!(target_endian = "big") {
    None
} else if cfg!(all(target_arch = "x86_64", target_pointer_width = "64")) {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else if cfg!(target_arch = "riscv64") {
    Some(0xC000_00F3)
} else {
    None
};

/// Offsets in `struct seccomp_data`.
const CALL_NUMBER: u32 = 0;
const CALL_ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;

/// x32 programs share x86-64's architecture and set this bit in their call numbers.
const X32_CALLS: u32 = 0x4000_0000;

/// Filters the calling thread for good. Safe to call between fork and exec.
pub(super) fn deny_network() -> io::Result<()> {
    let architecture = ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
    let fail = |errno: libc::c_int| answer(libc::SECCOMP_RET_ERRNO | errno as u32);
    // A jump counts the instructions that it passes over.
    let mut filter = [
        // Another calling convention numbers its calls differently, so none of it may run.
        load(CALL_ARCHITECTURE),
        jump(BPF_JEQ, architecture, 1, 0),
        answer(libc::SECCOMP_RET_KILL_PROCESS),
        load(CALL_NUMBER),
        // ENOSYS makes programs fall back on ordinary calls.
        jump(BPF_JGE, X32_CALLS, 3, 0),
        jump(BPF_JEQ, libc::SYS_io_uring_setup as u32, 2, 0),
        jump(BPF_JEQ, libc::SYS_io_uring_enter as u32, 1, 0),
        jump(BPF_JEQ, libc::SYS_io_uring_register as u32, 0, 1),
        fail(libc::ENOSYS),
        jump(BPF_JEQ, libc::SYS_socket as u32, 1, 0),
        jump(BPF_JEQ, libc::SYS_socketpair as u32, 0, 3),
        load(FIRST_ARGUMENT),
        jump(BPF_JEQ, libc::AF_UNIX as u32, 1, 0),
        fail(libc::EACCES),
        answer(libc::SECCOMP_RET_ALLOW),
    ];
    let program =
        libc::sock_fprog { len: filter.len() as libc::c_ushort, filter: filter.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: `program` points to `len` live instructions, which the kernel copies.
    if unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    instruction(BPF_JMP | test | BPF_K, value, if_true, if_false)
}

fn answer(action: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, action, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}
