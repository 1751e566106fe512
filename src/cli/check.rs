//! `shellmux check`: says what the settings give, or what would become of a command. Runs none.

use std::process::ExitCode;

use super::print;
use crate::logging::{self, AuditLog};
use crate::policy::{Stdin, Subject, Verdict};
use crate::process::{self, Launcher};
use crate::settings::{LogSettings, Settings};
use crate::tools;

pub fn check(settings: &Settings, command: Option<Vec<String>>) -> Result<ExitCode, String> {
    let launcher = validate(settings)?;
    match command.as_deref() {
        None => {
            print(&describe(settings, &launcher));
            Ok(ExitCode::SUCCESS)
        }
        Some([]) => Err("give a command after --, as in: shellmux check -- 'git push'".into()),
        Some([script]) => {
            let code = explain(settings, Subject::Script(script, launcher.dialect()));
            if let Some(name) = launcher.missing_program(script, &settings.workdir) {
                print(&format!("Note: {name} is not on PATH here.\n"));
            }
            Ok(code)
        }
        Some(words) => Ok(explain(settings, Subject::Words(words))),
    }
}

/// Fails where a start with these settings would.
pub fn validate(settings: &Settings) -> Result<Launcher, String> {
    logging::start(&LogSettings { level: log::LevelFilter::Warn, folder: None })?;
    settings.audit_log.as_deref().map(AuditLog::check).transpose()?;
    process::prepare_environment(settings);
    Launcher::new(settings, settings.build_sandbox()?)
}

fn describe(settings: &Settings, launcher: &Launcher) -> String {
    let mut text = format!(
        "The settings are valid.\nFolder: {}\nShell: {}\nPolicy: {}\n",
        settings.workdir.display(),
        launcher.shell().display(),
        settings.policy.summary()
    );
    if let Some(sandbox) = &settings.sandbox {
        let folders: Vec<_> =
            sandbox.writable.iter().map(|folder| folder.to_string_lossy()).collect();
        let network = if sandbox.network { "open" } else { "denied" };
        text += &format!("Sandbox: writes in {}; the network is {network}\n", folders.join(", "));
    }
    #[cfg(feature = "http")]
    if let Some(http) = &settings.http {
        let callers = if http.token.is_some() { "those with the token" } else { "anyone" };
        text += &format!("HTTP: {}, for {callers}\n", http.address);
    }
    text += "Tools:\n";
    for (_, tool) in tools::offered(settings, launcher) {
        text += &format!("  {:<24} {}\n", tool.name, tool.title);
    }
    text
}

fn explain(settings: &Settings, subject: Subject) -> ExitCode {
    let (conclusion, code) = match settings.policy.judge(subject, Stdin::Empty).verdict {
        Verdict::Run => ("It would run.".into(), ExitCode::SUCCESS),
        Verdict::Ask(why) => {
            (format!("It would run only if the user confirmed: {why}"), ExitCode::FAILURE)
        }
        Verdict::Refuse(why) => (why, ExitCode::FAILURE),
    };
    let programs = settings.policy.explain(subject);
    print(format!("{}\n{conclusion}\n", programs.trim_end()).trim_start_matches('\n'));
    code
}
