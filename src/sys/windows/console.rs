//! The console that commands share with the server.
//!
//! Programs take their output's encoding from their console, even when they write to a pipe. A
//! console for each command would cost a further process, and could not be set up from outside.

use std::io::{self, IsTerminal, Read, Write};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    AttachConsole, FreeConsole, GetConsoleCP, GetConsoleOutputCP, GetStdHandle, STD_ERROR_HANDLE,
    STD_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCP, SetConsoleOutputCP,
    SetStdHandle,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::{checked, default_shell};

const UTF8: u32 = 65001;
const STREAMS: [STD_HANDLE; 3] = [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE];

/// The code pages of input and output, which are put back when this is dropped.
pub struct Console(u32, u32);

impl Console {
    /// A server that a person watches keeps their console. Any other gets one with no window, so
    /// that commands can neither read the client's keyboard nor change its code page.
    pub fn take() -> Self {
        for stream in STREAMS {
            // SAFETY: no memory is passed. Without this, every child would hold the client's pipes.
            unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
        }
        if !(io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal())
            && let Err(error) = move_to_hidden_console()
        {
            let warning = format!("shellmux: no console, so output may not be UTF-8: {error}\n");
            super::write_stderr(warning.as_bytes());
        }
        // SAFETY: no memory is passed.
        unsafe { Self(GetConsoleCP(), GetConsoleOutputCP()) }
    }

    /// Returns the creation flags of a child. An earlier command may have run `chcp`.
    pub fn prepare_for_child(&self) -> u32 {
        // A group of its own makes it ignore the Ctrl-C that is meant for the server.
        if set_code_pages(UTF8, UTF8) { CREATE_NEW_PROCESS_GROUP } else { CREATE_NO_WINDOW }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        set_code_pages(self.0, self.1);
    }
}

/// False if there is no console.
fn set_code_pages(input: u32, output: u32) -> bool {
    // SAFETY: no memory is passed.
    unsafe { SetConsoleCP(input) != 0 && SetConsoleOutputCP(output) != 0 }
}

/// `AllocConsole` would flash a window. Only a new process can be given a console without one.
fn move_to_hidden_console() -> io::Result<()> {
    let mut command = Command::new(default_shell());
    command.args(["/d", "/q", "/k"]).creation_flags(CREATE_NO_WINDOW);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut owner = command.spawn()?;
    // Once it prints, its console exists.
    let (input, output) = (owner.stdin.as_mut(), owner.stdout.as_mut());
    let result = input
        .map_or(Ok(()), |input| input.write_all(b"echo ready\r\n"))
        .and_then(|()| output.map_or(Ok(()), |output| output.read_exact(&mut [0])))
        .and_then(|()| attach(owner.id()));
    _ = owner.kill();
    _ = owner.wait();
    result
}

fn attach(pid: u32) -> io::Result<()> {
    // SAFETY: no memory is passed. None of the streams is the old console's, so all stay open.
    unsafe {
        let handles = STREAMS.map(|stream| GetStdHandle(stream));
        FreeConsole();
        let result = checked(AttachConsole(pid));
        for (stream, handle) in STREAMS.into_iter().zip(handles) {
            SetStdHandle(stream, handle);
        }
        result
    }
}
