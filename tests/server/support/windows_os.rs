//! Looking at the processes that a test started, on Windows.

use windows_sys::Win32::Foundation::{CloseHandle, FALSE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::eventually;

pub fn is_alive(pid: u32) -> bool {
    // SAFETY: no memory is passed, and the handle is closed once.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, FALSE, pid);
        if process.is_null() {
            return false;
        }
        let is_alive = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
        CloseHandle(process);
        is_alive
    }
}

#[track_caller]
pub fn assert_ends(pid: u32) {
    eventually(&format!("the end of process {pid}"), || (!is_alive(pid)).then_some(()));
}
