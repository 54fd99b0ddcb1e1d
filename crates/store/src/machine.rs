//! What this machine has to offer: free memory, and a folder on disk.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// Nine tenths of what is free, which leaves the system room for page tables and its cache.
pub(crate) fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // Zero stands for "unknown" on systems that do not say.
    let free = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    free.into_iter()
        .chain(free_in_groups(&groups, Path::new("/sys/fs/cgroup")))
        .min()
        .unwrap_or(u64::MAX)
        / 10
        * 9
}

/// The least that is free in the control groups that `list` names and in those above them, which
/// is how containers and batch systems limit a job. Their page cache counts as free.
fn free_in_groups(list: &str, root: &Path) -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, limit, held) = match controllers {
            "" => (root.to_owned(), "memory.max", "anon "),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let free = |group: &Path| {
            let read = |name| read_to_string(folder.join(group).join(name)).ok();
            let limit: u64 = read(limit)?.trim().parse().ok()?;
            let held = read("memory.stat").and_then(|stat| {
                stat.lines().find_map(|line| line.strip_prefix(held)?.parse().ok())
            });
            Some(limit.saturating_sub(held.unwrap_or(0)))
        };
        Path::new(group).ancestors().filter_map(free).min()
    };
    list.lines().filter_map(of_line).min()
}

/// The first of the temporary folders, the home folder and the current one that is on disk.
pub(crate) fn default_folder() -> PathBuf {
    let folders = [Some(std::env::temp_dir()), Some("/var/tmp".into()), std::env::home_dir()];
    folders.into_iter().flatten().find(|folder| is_on_disk(folder)).unwrap_or_else(|| ".".into())
}

#[cfg(target_os = "linux")]
fn is_on_disk(folder: &Path) -> bool {
    const IN_MEMORY: [u32; 2] = [0x0102_1994 /* tmpfs */, 0x8584_58F6 /* ramfs */];
    rustix::fs::statfs(folder).is_ok_and(|system| !IN_MEMORY.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_on_disk(folder: &Path) -> bool {
    folder.is_dir()
}

#[test]
fn the_tightest_group_above_the_process_sets_the_limit() {
    let root = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("job/memory.max", "1000\n"),
        ("job/memory.stat", "anon 300\nfile 600\n"),
        ("job/step/memory.max", "max\n"),
        ("memory/memory.limit_in_bytes", "500\n"),
    ] {
        let path = root.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, text))
            .unwrap();
    }
    assert_eq!(free_in_groups("0::/job/step\n", root.path()), Some(700));
    assert_eq!(free_in_groups("5:cpu:/job\n4:memory:/not/mounted\n", root.path()), Some(500));
    assert_eq!(free_in_groups("0::/\n", root.path()), None);
}
