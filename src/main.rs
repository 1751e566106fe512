fn main() -> std::process::ExitCode {
    shellmux::run()
}
