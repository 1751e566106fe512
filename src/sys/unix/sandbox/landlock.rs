//! Landlock, through its three system calls. The constants are those of `linux/landlock.h`.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const WRITE_FILE: u64 = 1 << 1;
const REMOVE_DIR: u64 = 1 << 4;
const REMOVE_FILE: u64 = 1 << 5;
const MAKE_CHAR: u64 = 1 << 6;
const MAKE_DIR: u64 = 1 << 7;
const MAKE_REG: u64 = 1 << 8;
const MAKE_SOCK: u64 = 1 << 9;
const MAKE_FIFO: u64 = 1 << 10;
const MAKE_BLOCK: u64 = 1 << 11;
const MAKE_SYM: u64 = 1 << 12;
const REFER: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;

const ON_FILES: u64 = WRITE_FILE | TRUNCATE;
const ON_FOLDERS: u64 = ON_FILES
    | REMOVE_DIR
    | REMOVE_FILE
    | MAKE_DIR
    | MAKE_REG
    | MAKE_SOCK
    | MAKE_FIFO
    | MAKE_SYM
    | REFER;
/// Granted nowhere: a device file in a writable folder would open the disk to root.
const NEVER: u64 = MAKE_CHAR | MAKE_BLOCK;

const SCOPE_ABSTRACT_UNIX_SOCKET: u64 = 1 << 0;
const SCOPE_SIGNAL: u64 = 1 << 1;

const ASK_VERSION: libc::c_uint = 1;
const RULE_PATH_BENEATH: libc::c_int = 1;
/// Before this version (Linux 6.2), any file could still be emptied with `truncate`.
const VERSION_WITH_TRUNCATE: libc::c_long = 3;
const VERSION_WITH_SCOPES: libc::c_long = 6;

#[repr(C)]
struct RulesetAttributes {
    handled_access_fs: u64,
    handled_access_net: u64,
    scoped: u64,
}

#[repr(C, packed)]
struct PathBeneath {
    allowed_access: u64,
    parent_fd: RawFd,
}

pub(super) struct Ruleset(OwnedFd);

impl Ruleset {
    /// A ruleset that lets nothing be written.
    pub fn new() -> Result<Ruleset, String> {
        let unavailable = |error| {
            format!(
                "the sandbox needs Landlock, which is not available here ({error}); use Linux 6.2 \
                 or later with `landlock` in its lsm= list, or drop the sandbox's flags"
            )
        };
        let none = std::ptr::null::<RulesetAttributes>();
        // SAFETY: with this flag the kernel reads no attributes.
        let version =
            unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, none, 0_usize, ASK_VERSION) };
        let version = checked(version).map_err(unavailable)?;
        if version < VERSION_WITH_TRUNCATE {
            return Err(format!(
                "this kernel's Landlock (version {version}) cannot stop a file from being \
                 truncated; use Linux 6.2 or later, or drop the sandbox's flags"
            ));
        }
        let attributes = RulesetAttributes {
            handled_access_fs: ON_FOLDERS | NEVER,
            handled_access_net: 0,
            scoped: match version {
                VERSION_WITH_SCOPES.. => SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL,
                _ => 0,
            },
        };
        let size = size_of::<RulesetAttributes>();
        // SAFETY: the pointer is to `size` live bytes. An older kernel accepts fields that it does
        // not know as long as they are zero.
        let fd = unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, &raw const attributes, size, 0)
        };
        let fd = checked(fd).map_err(unavailable)?;
        // SAFETY: the kernel has just opened this descriptor, close-on-exec, and nothing else owns it.
        Ok(Ruleset(unsafe { OwnedFd::from_raw_fd(fd as RawFd) }))
    }

    /// Lets a file, or everything under a folder, be written.
    pub fn allow(&self, path: &Path) -> io::Result<()> {
        let place = locate(path)?;
        let rule = PathBeneath {
            allowed_access: if place.metadata()?.is_dir() { ON_FOLDERS } else { ON_FILES },
            parent_fd: place.as_raw_fd(),
        };
        let (call, fd) = (libc::SYS_landlock_add_rule, self.0.as_raw_fd());
        // SAFETY: `rule` is the structure that this rule type takes, and both descriptors are open.
        checked(unsafe { libc::syscall(call, fd, RULE_PATH_BENEATH, &raw const rule, 0) }).map(drop)
    }

    /// Confines the calling thread. Safe to call between fork and exec.
    pub fn enforce(&self) -> io::Result<()> {
        // SAFETY: the call takes only integers.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0) })
            .map(drop)
    }
}

/// Names a file without opening it. On musl, `std` would drop O_PATH as a mode of access.
fn locate(path: &Path) -> io::Result<File> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the string ends in NUL and outlives the call.
    let fd = checked(unsafe { libc::open(path.as_ptr(), libc::O_PATH | libc::O_CLOEXEC) }.into())?;
    // SAFETY: the kernel has just opened this descriptor, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd as RawFd) })
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(result)
}
