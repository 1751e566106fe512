//! Puts the server together.

use std::process::ExitCode;

use crate::logging::{self, AuditLog};
use crate::process::{self, Launcher, Supervisor};
use crate::server::Server;
use crate::settings::Settings;
use crate::sys::Host;
use crate::tools::Tools;
use crate::transport;

pub fn serve(settings: Settings) -> Result<ExitCode, String> {
    let cannot_start = |error| format!("cannot start: {error}");
    #[cfg(feature = "http")]
    if let Some(http) = &settings.http {
        http.hide_token();
    }
    // This closes inherited descriptors, so it comes after the settings and before all else.
    let host = Host::start(settings.max_processes, settings.keep_detached).map_err(cannot_start)?;
    logging::start(&settings.log)?;
    let audit = AuditLog::open(settings.audit_log.as_deref())?;
    process::prepare_environment(&settings);
    let launcher = Launcher::new(&settings, settings.build_sandbox()?)?;
    log::info!(
        "shellmux {} runs commands with {:?} in {:?}",
        env!("CARGO_PKG_VERSION"),
        launcher.shell(),
        settings.workdir
    );

    let poll = mio::Poll::new().map_err(cannot_start)?;
    let registry = poll.registry().try_clone().map_err(cannot_start)?;
    let supervisor = Supervisor::new(host, registry, launcher, &settings).map_err(cannot_start)?;
    let transport = transport::open(&settings, poll.registry())?;
    let tools = Tools::new(settings, supervisor, audit);
    Ok(match Server::new(poll, transport, tools).run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("the event loop failed: {error}");
            ExitCode::FAILURE
        }
    })
}
