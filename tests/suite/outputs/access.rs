//! Replacing a file does not change who may use it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use rustix::process::{getegid, geteuid, getgroups};

use super::{WRITERS, folder, mode};
use crate::support::Folder;

const ACL: &str = "system.posix_acl_access";
const DEFAULT_ACL: &str = "system.posix_acl_default";

fn set_mode(folder: &Folder, name: &str, mode: u32) {
    fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
}

fn owners(folder: &Folder, name: &str) -> (u32, u32) {
    let metadata = folder.path(name).metadata().unwrap();
    (metadata.uid(), metadata.gid())
}

/// An ACL as Linux stores it, by which the owner and one other user may read and write, and the group may do nothing.
fn acl_for(user: u32) -> Vec<u8> {
    let entries = [
        (0x01u16, 6u16, u32::MAX),
        (0x02, 6, user),
        (0x04, 0, u32::MAX),
        (0x10, 6, u32::MAX),
        (0x20, 0, u32::MAX),
    ];
    let entries =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    [2u32.to_le_bytes().to_vec(), entries.concat()].concat()
}

/// Runs a copy of the runner as user 1234 with one group. Only root can.
fn run_in_group(folder: &Folder, group: u32, arguments: &str) -> Output {
    // `cp` keeps the open file out of this process, whose other children would make it busy.
    super::succeeds(folder, "cp $0 nimbl; chmod a+rX *");
    let mut command = Command::new(folder.path("nimbl"));
    command
        .args(arguments.split(' '))
        .current_dir(folder.path(""))
        .uid(1234)
        .gid(group)
        .output()
        .unwrap()
}

#[test]
fn every_command_keeps_the_owner_the_group_and_the_mode() {
    let folder = folder();
    let wanted = match geteuid().as_raw() {
        0 => (999, 500),
        user => (user, getgroups().unwrap().pop().unwrap_or(getegid()).as_raw()),
    };
    for (command, bits) in WRITERS
        .into_iter()
        .zip([0o660, 0o600, 0o666, 0o2750].into_iter().cycle())
    {
        folder.write("out", "");
        chown(folder.path("out"), Some(wanted.0), Some(wanted.1)).unwrap();
        set_mode(&folder, "out", bits);
        folder.run(&command.replace("OUT", "out"));
        assert_eq!(
            (owners(&folder, "out"), mode(&folder, "out")),
            (wanted, bits),
            "{command}"
        );
        assert!(folder.path("out").metadata().unwrap().len() > 0);
    }
}

#[test]
fn an_acl_is_kept_and_that_of_the_folder_is_only_for_new_files() {
    let folder = folder();
    xattr::set(folder.path("model"), ACL, &acl_for(1234)).unwrap();
    xattr::set(folder.path("model"), "user.origin", b"corpus").unwrap();
    set_mode(&folder, "index", 0o640);
    xattr::set(folder.path(""), DEFAULT_ACL, &acl_for(4321)).unwrap();
    for command in [
        "update model --add train",
        "update index --add points",
        "train train -o new",
    ] {
        folder.run(command);
    }
    let attribute = |file, name| xattr::get(folder.path(file), name).unwrap();
    assert_eq!(attribute("model", ACL), Some(acl_for(1234)));
    assert_eq!(attribute("model", "user.origin"), Some(b"corpus".into()));
    assert_eq!((attribute("index", ACL), mode(&folder, "index")), (None, 0o640));
    assert_eq!(attribute("new", ACL), Some(acl_for(4321)));
}

#[test]
fn access_that_is_narrowed_during_a_run_stays_narrow() {
    let folder = folder();
    set_mode(&folder, "model", 0o666);
    let output = nimbl::files::Output::create(folder.path("model")).unwrap();
    set_mode(&folder, "model", 0o600);
    output.commit().unwrap();
    assert_eq!(mode(&folder, "model"), 0o600);
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = folder();
    set_mode(folder.write("out", "kept"), "out", 0o444);
    for command in WRITERS {
        folder.refuses(&command.replace("OUT", "out"), "it is read-only");
    }
    assert_eq!(folder.read("out"), "kept");
    set_mode(&folder, "model", 0o440);
    folder.refuses("update model --add train", "it is read-only");
    folder.run("update model --add train -o copy");
}

#[test]
fn other_users_keep_the_group_or_are_refused() {
    if !geteuid().is_root() {
        return;
    }
    let folder = folder();
    // New files in this folder get group 600.
    chown(folder.path(""), None, Some(600)).unwrap();
    set_mode(&folder, "", 0o2777);
    for (bits, group, refusal) in [
        (0o664, 500, None),
        (0o644, 500, Some("denied")),
        (0o666, 700, Some("group 500")),
    ] {
        chown(folder.path("model"), Some(999), Some(500)).unwrap();
        set_mode(&folder, "model", bits);
        let output = run_in_group(&folder, group, "update model --add train");
        assert_eq!(output.status.success(), refusal.is_none(), "{output:?}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(refusal.unwrap_or("went from")),
            "{output:?}"
        );
        let owner = if refusal.is_none() { 1234 } else { 999 };
        assert_eq!((owners(&folder, "model"), mode(&folder, "model")), ((owner, 500), bits));
    }
}

#[test]
fn a_refused_rename_undoes_the_earlier_ones() {
    if !geteuid().is_root() {
        return;
    }
    let folder = folder();
    // In a sticky folder, a file can be writable and still not be ours to replace.
    set_mode(&folder, "", 0o1777);
    for (name, owner) in [("ours", 1234), ("theirs", 999)] {
        set_mode(folder.write(name, "kept"), name, 0o666);
        chown(folder.path(name), Some(owner), Some(500)).unwrap();
    }
    for first in ["ours", "new"] {
        let output = run_in_group(&folder, 500, &format!("classify train test -o {first} --report theirs"));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("theirs: cannot replace it"),
            "{output:?}"
        );
    }
    assert_eq!([folder.read("ours"), folder.read("theirs")], ["kept"; 2]);
    assert_eq!(
        folder.names(),
        ["index", "model", "nimbl", "ours", "points", "test", "theirs", "train"]
    );
}
