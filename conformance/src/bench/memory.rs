//! The memory of a server's processes, from Linux's `/proc`.

use std::fs;

/// A file under `/proc/PID`, and the line in it that gives a size in KiB.
pub struct Gauge(&'static str, &'static str);

/// Counts a shared page once for each process that maps it.
pub const RESIDENT: Gauge = Gauge("status", "VmRSS:");
/// Divides a shared page among the processes that map it.
pub const PROPORTIONAL: Gauge = Gauge("smaps_rollup", "Pss:");
pub const PEAK_RESIDENT: Gauge = Gauge("status", "VmHWM:");

impl Gauge {
    /// The sum over a process and its descendants, in MiB. Read it while no command runs.
    pub fn read(&self, root: u32) -> Result<f64, String> {
        let own = field(root, self.0, self.1).ok_or("memory is read from Linux's /proc")?;
        let parents = parents();
        let mut total = own;
        let mut open = vec![root];
        while let Some(next) = open.pop() {
            for &(pid, _) in parents.iter().filter(|(_, parent)| *parent == next) {
                total += field(pid, self.0, self.1).unwrap_or(0);
                open.push(pid);
            }
        }
        Ok(f64::from(total) / 1024.0)
    }
}

fn parents() -> Vec<(u32, u32)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| Some((pid, field(pid, "status", "PPid:")?))).collect()
}

fn field(pid: u32, file: &str, name: &str) -> Option<u32> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}
