//! How much memory the host has for this process. A container's size is a limit on its cgroup.

use std::fs::read_to_string;
use std::path::Path;

/// The file names of cgroup v1 or v2.
struct Version {
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of `memory.stat` for the page cache, which counts as used but can be reclaimed.
    cache: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        controller: "memory",
        mount: "/sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file ", "total_inactive_file "],
    },
    Version {
        controller: "",
        mount: "/sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file ", "inactive_file "],
    },
];

/// The free and total bytes, within what the cgroup and each of its ancestors allow. They are 0 without `/proc`.
pub fn free_and_total() -> (usize, usize) {
    let system = read_to_string("/proc/meminfo").unwrap_or_default();
    let [mut free, mut total] = ["MemAvailable:", "MemTotal:"].map(|key| number_after(&system, key).unwrap_or(0) << 10);
    let memberships = read_to_string("/proc/self/cgroup").unwrap_or_default();
    for version in &VERSIONS {
        let own = memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')).find_map(
            |(controllers, path)| controllers.split(',').any(|name| name == version.controller).then_some(path),
        );
        // A container may have only its own cgroup mounted, at the root, whatever the path says.
        for path in Path::new(own.unwrap_or("").trim_start_matches('/')).ancestors() {
            if let Some((available, limit)) = version.free_and_limit(&Path::new(version.mount).join(path)) {
                (free, total) = (free.min(available), total.min(limit));
            }
        }
    }
    (free, total)
}

/// The number that follows `key` at the start of a line.
fn number_after(text: &str, key: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}

impl Version {
    fn free_and_limit(&self, folder: &Path) -> Option<(usize, usize)> {
        let number = |name| read_to_string(folder.join(name)).ok()?.trim().parse::<usize>().ok();
        let limit = number(self.limit)?;
        let statistics = read_to_string(folder.join("memory.stat")).unwrap_or_default();
        let cache = self.cache.into_iter().filter_map(|key| number_after(&statistics, key)).sum();
        let used = number(self.usage).unwrap_or(0).saturating_sub(cache);
        Some((limit.saturating_sub(used), limit))
    }
}
