//! Finding programs and building their commands.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Whether `RM.EXE` and `rm` are one program.
pub const CASELESS_NAMES: bool = true;

/// The PATHEXT of a new installation.
pub const DEFAULT_EXTENSIONS: &str = ".COM;.EXE;.BAT;.CMD;.VBS;.VBE;.JS;.JSE;.WSF;.WSH;.MSC";

/// The absolute path of the program `name`, as it is or with an extension from PATHEXT. `search`
/// replaces the server's PATH. Unlike cmd.exe this tries `folder` last, so that a file in a project
/// cannot stand in for an installed program.
pub fn find_program(name: &str, search: Option<&OsStr>, folder: &Path) -> Option<PathBuf> {
    let extensions = std::env::var("PATHEXT").unwrap_or_else(|_| DEFAULT_EXTENSIONS.into());
    let extensions = extensions.to_ascii_lowercase();
    // Beside `npm.cmd` lies `npm`, a script for other systems.
    let as_it_is = Path::new(name).extension().map(|_| "");
    let endings = || as_it_is.into_iter().chain(extensions.split(';').filter(|it| !it.is_empty()));
    let find_in = |place: PathBuf| {
        let mut candidates = endings().map(|ending| place.join(format!("{name}{ending}")));
        // The Store's aliases, such as `python.exe`, are links that cannot be followed.
        candidates.find(|path| path.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()))
    };
    let own = std::env::var_os("PATH").unwrap_or_default();
    let is_bare = !name.contains(['/', '\\', ':']);
    let entries = std::env::split_paths(search.unwrap_or(&own));
    let places = entries.filter(|entry| is_bare && !entry.as_os_str().is_empty());
    let found = places.map(|entry| folder.join(entry)).chain([folder.into()]).find_map(find_in)?;
    // This also turns `/`, which cmd.exe would take for a switch, into `\`.
    std::path::absolute(found).ok()
}

/// Runs the program at `path` with each argument as it is. For a batch file, `std` quotes them
/// against cmd.exe.
pub fn program_command(path: &Path, _name: &str, arguments: &[String]) -> Command {
    let mut command = Command::new(path);
    command.args(arguments);
    command
}

/// Refuses what no quoting keeps as text in a batch file: a line break, and a variable's name
/// between percent signs, which the file expands if it passes its arguments on with `call`.
pub fn check_batch_arguments(command: &Command) -> io::Result<()> {
    let extension = Path::new(command.get_program()).extension().unwrap_or_default();
    if !["bat", "cmd"].iter().any(|batch| extension.eq_ignore_ascii_case(batch)) {
        return Ok(());
    }
    let is_set = |name: &&str| {
        std::env::var_os(name).is_some()
            || command.get_envs().any(|(own, _)| own.eq_ignore_ascii_case(name))
    };
    for argument in command.get_args().map(OsStr::to_string_lossy) {
        let enclosed =
            argument.rsplit_once('%').map_or("", |(before, _)| before).split('%').skip(1);
        let problem = match enclosed.filter_map(|text| text.split(':').next()).find(is_set) {
            Some(name) => format!("%{name}%"),
            None if argument.contains(['\r', '\n']) => "a line break".into(),
            None => continue,
        };
        let reason = format!("it is a batch file, for which {problem} in an argument is not text");
        return Err(io::Error::new(ErrorKind::InvalidInput, reason));
    }
    Ok(())
}
