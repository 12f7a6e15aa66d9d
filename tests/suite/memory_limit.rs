//! The memory limit of a process's cgroups, read from mock file trees.

use nimbl_storage::cgroup_limit;

use crate::support::Folder;

const VERSION_2: &str = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
const VERSION_1: &str =
    "37 36 0:33 / /cg/cpu rw - cgroup cgroup rw,cpu\n40 36 0:36 / /cg/memory rw - cgroup cgroup rw,blkio,memory\n";
const UNLIMITED_IN_VERSION_1: &str = "9223372036854771712\n";

fn limit(groups: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
    let folder = Folder::new();
    for (name, contents) in [("proc/self/cgroup", groups), ("proc/self/mountinfo", mounts)]
        .iter()
        .chain(files)
    {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, contents);
    }
    cgroup_limit(&folder.path(""))
}

#[test]
fn the_least_limit_of_the_own_group_and_its_ancestors_counts() {
    let under = |own, job| {
        let files = [
            ("cg/slurm/memory.max", "9000\n"),
            ("cg/slurm/job:1/memory.max", job),
            ("cg/slurm/job:1/step/memory.max", own),
            ("cg/slurm/other/memory.max", "1\n"),
        ];
        limit("0::/slurm/job:1/step\n", VERSION_2, &files)
    };
    assert_eq!(under("max\n", "8000\n"), Some(8000));
    assert_eq!(under("500\n", "8000\n"), Some(500));
    assert_eq!(under("20000\n", "max\n"), Some(9000));
    assert_eq!(
        limit(
            "0::/a\n",
            VERSION_2,
            &[("cg/a/memory.max", "90\n"), ("cg/a/memory.high", "70\n")]
        ),
        Some(70)
    );
}

#[test]
fn version_1_uses_the_group_of_the_memory_controller() {
    let files = [
        ("cg/memory/memory.limit_in_bytes", UNLIMITED_IN_VERSION_1),
        ("cg/memory/job/memory.limit_in_bytes", "8000\n"),
        ("cg/memory/job/step/memory.limit_in_bytes", UNLIMITED_IN_VERSION_1),
        ("cg/memory/other/memory.limit_in_bytes", "1\n"),
    ];
    let groups = "4:blkio,memory:/job/step\n1:cpu:/other\n0::/other\n";
    assert_eq!(limit(groups, &format!("{VERSION_2}{VERSION_1}"), &files), Some(8000));
    let hidden_ancestor = [("cg/memory/memory.stat", "cache 5\nhierarchical_memory_limit 600\n")];
    assert_eq!(limit("4:memory:/\n", VERSION_1, &hidden_ancestor), Some(600));
}

#[test]
fn a_container_sees_its_own_group_at_the_mount_point() {
    let mounts = "40 36 0:36 /docker/a\\134x2db /my\\040cg ro - cgroup cgroup rw,memory\n";
    let files = [
        ("my cg/memory.limit_in_bytes", "4000\n"),
        ("my cg/inner/memory.limit_in_bytes", "3000\n"),
    ];
    assert_eq!(limit("4:memory:/docker/a\\x2db\n", mounts, &files), Some(4000));
    assert_eq!(limit("4:memory:/docker/a\\x2db/inner\n", mounts, &files), Some(3000));
    assert_eq!(limit("0::/\n", VERSION_2, &[("cg/memory.max", "2000\n")]), Some(2000));
}

#[test]
fn there_may_be_no_limit() {
    assert_eq!(limit("0::/a\n", VERSION_2, &[("cg/a/memory.max", "max\n")]), None);
    assert_eq!(limit("nonsense", "x - cgroup2", &[]), None);
    assert_eq!(cgroup_limit(&Folder::new().path("")), None);
}
