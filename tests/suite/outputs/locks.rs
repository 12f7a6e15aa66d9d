//! Changes to one file take turns.

use std::fs;
use std::process::{Child, Stdio};

use nimbl::vectors::Index;
use nimbl::{Changes, Classifier, Dataset, Error};

use super::{folder, link, wait_until};
use crate::support::Folder;

fn start(folder: &Folder, arguments: &str) -> Child {
    folder
        .process(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Starts a command, and returns when it waits for a lock. It must not end instead.
fn start_waiting(folder: &Folder, arguments: &str) -> Child {
    let mut child = start(folder, arguments);
    let id = format!(" {} ", child.id());
    wait_until(|| {
        assert_eq!(child.try_wait().unwrap(), None, "`{arguments}` did not wait");
        fs::read_to_string("/proc/locks")
            .unwrap()
            .lines()
            .any(|line| line.contains("->") && line.contains(&id))
    });
    child
}

fn add_one(classifier: &mut Classifier) -> Result<(), Error> {
    classifier.update(&Changes {
        add: vec![Dataset::collect([(["c", "r"], "z")])?.examples()?],
        remove: Vec::new(),
    })
}

fn instances(folder: &Folder, name: &str) -> usize {
    nimbl::timbl::load(folder.path(name), None, &nimbl::GivenOptions::default())
        .unwrap()
        .instances() as usize
}

#[test]
fn overlapping_updates_all_take_effect() {
    let folder = folder();
    folder.run("timbl -f train -I base");
    link(&folder, "alias", "model");
    let before = folder.names();
    let commands = [
        "update model --add test",
        "update alias --add test -o ./model",
        "update index --add points",
        "timbl -i base -f test -I base",
    ];
    let children = Vec::from_iter(commands.repeat(5).into_iter().map(|command| start(&folder, command)));
    std::thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| Classifier::update_saved(folder.path("model"), add_one).unwrap());
        }
    });
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(instances(&folder, "model"), 4 + 5 * (2 + 2 + 1));
    assert_eq!(instances(&folder, "base"), 4 + 5 * 2);
    assert_eq!(Index::open(folder.path("index")).unwrap().model().len(), 4 + 5 * 4);
    assert_eq!(folder.names(), before);
}

#[test]
fn a_change_waits_for_an_update_and_comes_after_it() {
    let folder = folder();
    for (command, expected) in [
        ("update model --add test", 4 + 1 + 2),
        ("timbl -i model -f test -I model", 4 + 1 + 2),
        ("train test -o model", 2),
    ] {
        folder.run("train train -o model");
        let change = |classifier: &mut Classifier| {
            add_one(classifier)?;
            folder.run("classify model test");
            Ok(start_waiting(&folder, command))
        };
        let mut second = Classifier::update_saved(folder.path("model"), change).unwrap();
        assert!(second.wait().unwrap().success());
        assert_eq!(instances(&folder, "model"), expected, "{command}");
    }
}

#[test]
fn a_run_that_waits_for_one_file_holds_no_other() {
    let folder = folder();
    folder.write("out", "old");
    let change = |_: &mut Classifier| {
        let waiting = start_waiting(&folder, "classify train test -o out --report model");
        folder.run("window train -o out");
        Ok(waiting)
    };
    assert!(
        Classifier::update_saved(folder.path("model"), change)
            .unwrap()
            .wait()
            .unwrap()
            .success()
    );
    assert_eq!(folder.read("out"), "a p x x\nb q y y\n");
}

#[test]
fn an_update_fails_rather_than_undo_a_move() {
    let folder = folder();
    folder.run("train test -o newer");
    let outcome = Classifier::update_saved(folder.path("model"), |classifier| {
        fs::rename(folder.path("newer"), folder.path("model")).unwrap();
        add_one(classifier)
    });
    assert!(outcome.unwrap_err().to_string().contains("another program replaced it"));
    assert_eq!(instances(&folder, "model"), 2);
}

#[test]
fn a_failed_update_changes_nothing_and_releases_the_lock() {
    let folder = folder();
    let fail = |classifier: &mut Classifier| add_one(classifier).and(Err::<(), _>(Error::Stopped));
    assert!(Classifier::update_saved(folder.path("model"), fail).is_err());
    folder.run("update model --add test");
    assert_eq!(instances(&folder, "model"), 4 + 2);
}
