//! Links, descriptors and odd names.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;

use nimbl::files::Output;

use super::{LABELS, WRITERS, folder, link, mode, shell, succeeds};

#[test]
fn every_command_appends_through_a_link_to_a_descriptor() {
    let folder = folder();
    link(&folder, "out", "/proc/self/fd/7");
    for command in WRITERS {
        folder.write("log", "before\n").run(&command.replace("OUT", "plain"));
        succeeds(&folder, &format!("$0 {} 7>> log", command.replace("OUT", "out")));
        let expected = [b"before\n".to_vec(), fs::read(folder.path("plain")).unwrap()].concat();
        assert_eq!(fs::read(folder.path("log")).unwrap(), expected, "{command}");
        assert!(folder.path("out").is_symlink());
    }
}

#[test]
fn a_descriptor_shares_its_offset_under_any_name() {
    let folder = folder();
    link(&folder, "descriptors", "/proc/self/fd");
    link(&folder, "own", "/proc/self/fd/1");
    link(&folder, "chain", "own");
    link(&folder, "thread", "/proc/thread-self/fd/1");
    for name in ["own", "chain", "thread", "descriptors/1"] {
        let run = format!("$0 classify train test --emit labels -o {name}");
        succeeds(&folder, &format!("{{ echo before; {run}; {run}; echo after; }} > log"));
        assert_eq!(folder.read("log"), format!("before\n{LABELS}{LABELS}after\n"), "{name}");
        assert_eq!(shell(&folder, &run).stdout, LABELS.as_bytes());
    }
}

#[test]
fn the_descriptor_of_another_process_is_never_replaced() {
    let folder = folder();
    for append in [true, false] {
        let name = format!("log-{append}");
        let mut log = File::options()
            .create(true)
            .write(true)
            .append(append)
            .open(folder.path(&name))
            .unwrap();
        log.write_all(b"before\n").unwrap();
        link(
            &folder,
            "out",
            &format!("/proc/{}/fd/{}", std::process::id(), log.as_raw_fd()),
        );
        let outcome = folder
            .process("classify train test --emit labels -o out")
            .output()
            .unwrap();
        log.write_all(b"after\n").unwrap();
        // The system may forbid sharing an offset with the parent.
        let refused = !append && String::from_utf8_lossy(&outcome.stderr).contains("offset cannot be shared");
        assert_eq!(outcome.status.success(), !refused);
        assert_eq!(
            folder.read(&name),
            format!("before\n{}after\n", if refused { "" } else { LABELS })
        );
        fs::remove_file(folder.path("out")).unwrap();
    }
}

#[test]
fn a_descriptor_that_is_closed_or_on_an_input_is_refused() {
    let folder = folder();
    link(&folder, "out", "/proc/self/fd/7");
    folder.write("log", "kept");
    let model = fs::read(folder.path("model")).unwrap();
    for (script, message) in [
        ("$0 window train -o out 7< log", "not open for writing"),
        ("$0 window train -o out 7>> train", "would replace an input"),
        ("$0 update out --add train 7<> model", "the file that is being updated"),
        (
            "$0 update model --add train -o - >> model",
            "the file that is being updated",
        ),
    ] {
        let output = shell(&folder, script);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(message),
            "{output:?}"
        );
    }
    // Among these are the runner's own descriptors, such as that of its first output.
    for number in 3..10 {
        link(&folder, &format!("fd{number}"), &format!("/proc/self/fd/{number}"));
        let script = format!("$0 classify train test -o log --report fd{number} {number}>&-");
        assert!(!shell(&folder, &script).status.success(), "{script}");
    }
    assert_eq!(
        (fs::read(folder.path("model")).unwrap(), folder.read("log")),
        (model, "kept".into())
    );
}

#[test]
fn dangling_links_are_followed_to_their_end() {
    let folder = folder();
    fs::create_dir(folder.path("deep")).unwrap();
    link(&folder, "out", "deep/next");
    link(&folder, "deep/next", "../deep/end");
    for command in WRITERS {
        succeeds(&folder, &format!("umask 027; $0 {}", command.replace("OUT", "out")));
        assert!(folder.path("out").is_symlink() && folder.path("deep/next").is_symlink());
        assert_eq!(mode(&folder, "deep/end"), 0o640, "{command}");
        fs::remove_file(folder.path("deep/end")).unwrap();
    }
    folder.refuses("classify train test -o out --report deep/end", "two outputs");
}

#[test]
fn a_path_that_leads_nowhere_is_refused() {
    let folder = folder();
    link(&folder, "ping", "pong");
    link(&folder, "pong", "ping");
    link(&folder, "lost", "missing/file");
    let before = folder.names();
    folder.refuses(
        "train train -o ping",
        "ping: cannot create it: Too many levels of symbolic links",
    );
    folder.refuses("train train -o lost", "lost: cannot create it: No such file");
    folder.refuses("train train -o new/", "it names a folder");
    assert_eq!(folder.names(), before);
}

#[test]
fn any_name_that_the_file_system_allows_works() {
    let folder = folder();
    for name in [
        &[b'n'; 255][..],
        &[0xff; 255],
        b"caf\xe9",
        b"..x",
        b".nimbl-",
        b"two\nlines",
        b" ",
    ] {
        let name = OsStr::from_bytes(name);
        let path = folder.path("").join(name);
        for command in WRITERS {
            let words = command
                .split(' ')
                .map(|word| if word == "OUT" { name } else { word.as_ref() });
            folder.command("").args(words).assert().success();
            assert!(path.metadata().unwrap().len() > 0);
            fs::remove_file(&path).unwrap();
        }
        for contents in ["created", "replaced"] {
            let mut output = Output::create(&path).unwrap();
            output.write_all(contents.as_bytes()).unwrap();
            output.commit().unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), contents);
        }
    }
}
