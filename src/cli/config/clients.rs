//! The clients that `shellmux config` knows, and where each keeps its servers.

use std::path::{Path, PathBuf};

const DESKTOP_FILE: &str = "claude_desktop_config.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    VsCode,
}

/// The user's folders, on the system that `os` names as [`std::env::consts::OS`] does.
pub struct Folders {
    os: &'static str,
    home: Option<PathBuf>,
    variable: fn(&str) -> Option<PathBuf>,
}

impl Client {
    pub fn named(name: &str) -> Result<Self, String> {
        match name {
            "claude-desktop" => Ok(Self::ClaudeDesktop),
            "claude-code" => Ok(Self::ClaudeCode),
            "cursor" => Ok(Self::Cursor),
            "vscode" => Ok(Self::VsCode),
            _ => Err(format!(
                "--client must be claude-desktop, claude-code, cursor or vscode, not {name:?}"
            )),
        }
    }

    pub fn servers_key(self) -> &'static str {
        if self == Self::VsCode { "servers" } else { "mcpServers" }
    }

    /// Whether its file belongs to a project, in whose folder it starts servers.
    pub fn is_per_project(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::VsCode)
    }

    pub fn file(self, folders: &Folders, project: &Path) -> Option<PathBuf> {
        match self {
            Self::ClaudeDesktop => folders.desktop_file(),
            Self::ClaudeCode => Some(project.join(".mcp.json")),
            Self::Cursor => Some(folders.home.as_ref()?.join(".cursor").join("mcp.json")),
            Self::VsCode => Some(project.join(".vscode").join("mcp.json")),
        }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => {
                "Start Claude Desktop. If it is running, quit it and run this again first: it can \
                 overwrite its file."
            }
            Self::ClaudeCode => "Start Claude Code again in this project.",
            Self::Cursor => "Restart Cursor.",
            Self::VsCode => "Reload the window of VS Code.",
        }
    }
}

impl Folders {
    pub fn here() -> Self {
        Self {
            os: std::env::consts::OS,
            home: std::env::home_dir(),
            variable: |name| {
                Some(std::env::var_os(name)?.into()).filter(|path: &PathBuf| path.is_absolute())
            },
        }
    }

    pub fn logs(&self) -> Option<PathBuf> {
        let parent = match self.os {
            "macos" => self.home.as_ref()?.join("Library/Logs"),
            "windows" => self.named("LOCALAPPDATA", r"AppData\Local")?,
            _ => self.named("XDG_STATE_HOME", ".local/state")?,
        };
        Some(parent.join("shellmux"))
    }

    fn named(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        (self.variable)(variable).or_else(|| Some(self.home.as_ref()?.join(in_home)))
    }

    fn desktop_file(&self) -> Option<PathBuf> {
        let folder = match self.os {
            "macos" => self.home.as_ref()?.join("Library/Application Support/Claude"),
            "windows" => self.desktop_folder_on_windows()?,
            _ => self.named("XDG_CONFIG_HOME", ".config")?.join("Claude"),
        };
        Some(folder.join(DESKTOP_FILE))
    }

    /// Each way to install it has its own. A packaged app sees its private copy before the usual one.
    fn desktop_folder_on_windows(&self) -> Option<PathBuf> {
        let usual = self.named("APPDATA", r"AppData\Roaming")?.join("Claude");
        let local = self.named("LOCALAPPDATA", r"AppData\Local")?;
        let private = |package: PathBuf| package.join("LocalCache").join("Roaming").join("Claude");
        let candidates: Vec<PathBuf> = entries(&local.join("Packages"), "Claude_")
            .map(private)
            .chain(entries(&local.join("Claude-Data"), "claude_"))
            .chain([usual.clone()])
            .collect();
        let in_use = candidates.iter().find(|folder| folder.join(DESKTOP_FILE).exists());
        Some(
            in_use
                .or_else(|| candidates.iter().find(|folder| folder.is_dir()))
                .unwrap_or(&usual)
                .clone(),
        )
    }
}

fn entries(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = all
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_keeps_these_files_in_the_library() {
        let folders = Folders { os: "macos", home: Some("/Users/a".into()), variable: |_| None };
        let file = "/Users/a/Library/Application Support/Claude/claude_desktop_config.json";
        assert_eq!(folders.desktop_file(), Some(file.into()));
        assert_eq!(folders.logs(), Some("/Users/a/Library/Logs/shellmux".into()));
    }
}
