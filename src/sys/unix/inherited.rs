//! Sheds what the launcher left us, so that commands start the same under every client.

use libc::c_int;

const FIRST_SPARE_DESCRIPTOR: c_int = 3;
/// Past the highest signal of any supported system. Numbers that name none are refused.
const SIGNAL_LIMIT: c_int = 65;

/// Must run before the server opens anything that it means to keep.
pub fn shed(descriptors_needed: u64) {
    // Rust ignores SIGPIPE for its own sake, and restores it in each child.
    for signal in (1..SIGNAL_LIMIT).filter(|&signal| signal != libc::SIGPIPE) {
        // SAFETY: the default action is no handler of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let limit = limits();
    close_spare_descriptors(limit.rlim_cur.min(65536) as c_int);
    // Children inherit the limit and some close every number below it, so take no more than needed.
    let mut wanted = (descriptors_needed as libc::rlim_t).min(limit.rlim_max);
    // macOS has a ceiling below the hard limit that it reports.
    while wanted > limit.rlim_cur {
        let raised = libc::rlimit { rlim_cur: wanted, ..limit };
        // SAFETY: `raised` outlives the call.
        if unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raised) } == 0 {
            break;
        }
        wanted /= 2;
    }
}

/// How many descriptors the server may have open.
#[cfg(feature = "http")]
pub fn descriptor_limit() -> usize {
    limits().rlim_cur.try_into().unwrap_or(usize::MAX)
}

fn limits() -> libc::rlimit {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit
}

fn close_spare_descriptors(limit: c_int) {
    #[cfg(target_os = "linux")]
    // SAFETY: nothing in this process owns a descriptor past the standard three yet.
    if unsafe { libc::syscall(libc::SYS_close_range, FIRST_SPARE_DESCRIPTOR, c_int::MAX, 0) } == 0 {
        return;
    }
    for descriptor in FIRST_SPARE_DESCRIPTOR..limit {
        // SAFETY: as above.
        unsafe { libc::close(descriptor) };
    }
}
