//! How much memory this process may use: the machine's, unless a control group (cgroup) allows less.

use std::fs;
use std::path::{Path, PathBuf};

/// The memory that a machine is taken to have if it reports less, or nothing.
const SMALLEST_MACHINE: u64 = 512 << 20;

/// Half of the memory that this process may use.
pub fn usual_memory() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let machine = system.total_memory().max(SMALLEST_MACHINE);
    let allowed = cgroup_limit(Path::new("/")).map_or(machine, |limit| limit.min(machine));
    usize::try_from(allowed / 2).unwrap_or(usize::MAX)
}

/// The least memory limit of this process's cgroup and its ancestors, in the file tree at `root`.
pub fn cgroup_limit(root: &Path) -> Option<u64> {
    let groups = read(&root.join("proc/self/cgroup"));
    let mounts = read(&root.join("proc/self/mountinfo"));
    let mut limits = Vec::new();
    for mount in mounts.lines().filter_map(Mount::parse) {
        let Some(own) = groups.lines().find_map(|line| mount.group_in(line)) else {
            continue;
        };
        let top = root.join(mount.point.strip_prefix("/").unwrap_or(&mount.point));
        limits.extend(own.ancestors().flat_map(|group| limits_in(&top.join(group))));
    }
    limits.into_iter().min()
}

/// A mounted tree of cgroups that can limit memory.
struct Mount {
    is_version_2: bool,
    /// The cgroup that appears at the mount point. A container is often shown only its own.
    top: PathBuf,
    point: PathBuf,
}

impl Mount {
    /// Reads a line of `mountinfo`: `id parent device top point options ... - type source options`.
    fn parse(line: &str) -> Option<Mount> {
        let (mount, file_system) = line.split_once(" - ")?;
        let is_version_2 = match file_system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => true,
            ["cgroup", _, options] if lists_memory(options) => false,
            _ => return None,
        };
        let unescape = |path: &str| PathBuf::from(path.replace(r"\040", " ").replace(r"\134", r"\"));
        let mut paths = mount.split(' ').skip(3).map(unescape);
        Some(Mount {
            is_version_2,
            top: paths.next()?,
            point: paths.next()?,
        })
    }

    /// The folder below the mount point that a line `id:controllers:cgroup` names, if the line is about this tree.
    fn group_in<'a>(&self, line: &'a str) -> Option<&'a Path> {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let is_this_tree = if self.is_version_2 {
            controllers.is_empty()
        } else {
            lists_memory(controllers)
        };
        Path::new(group).strip_prefix(&self.top).ok().filter(|_| is_this_tree)
    }
}

fn lists_memory(list: &str) -> bool {
    list.split(',').any(|item| item == "memory")
}

/// The limits that one cgroup sets. `max`, which means none, is no number.
fn limits_in(group: &Path) -> Vec<u64> {
    let own = ["memory.max", "memory.high", "memory.limit_in_bytes"].map(|name| read(&group.join(name)));
    // Version 1 also tells the limit of ancestors that are not mounted.
    let statistics = read(&group.join("memory.stat"));
    let inherited = statistics
        .lines()
        .find_map(|line| line.strip_prefix("hierarchical_memory_limit "));
    own.iter()
        .map(String::as_str)
        .chain(inherited)
        .filter_map(|limit| limit.trim().parse().ok())
        .collect()
}

/// A file that is missing sets no limit, and so reads as empty.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
