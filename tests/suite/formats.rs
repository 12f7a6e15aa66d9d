//! Files that were saved in each format version still open, and still give the answers that they gave then.

use crate::support::{Folder, repository};

/// Each line of a version's `cases` has a saved file, the command that made it, and one that uses it.
#[test]
fn every_frozen_file_gives_its_frozen_answers() {
    for version in repository()
        .join("tests/fixtures/formats")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let folder = Folder::new();
        for file in version.read_dir().unwrap().map(Result::unwrap) {
            folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
        }
        let cases = folder.read("cases");
        assert_eq!(
            cases.lines().count(),
            folder.names().iter().filter(|name| name.ends_with(".answers")).count()
        );
        for line in cases.lines() {
            let [saved, making, using] = line.split(" | ").collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let expected = folder.read(&format!("{saved}.answers"));
            assert_eq!(folder.run(using).0, expected, "{}: {using}", version.display());
            folder.run(&format!("info {saved}"));
            // An index is built alike only on one kind of CPU, but a model is exact.
            if saved.ends_with(".model") {
                folder.run(&format!("{making} -o {saved}"));
                assert_eq!(folder.run(using).0, expected, "{}: {making}", version.display());
            }
        }
    }
}

#[test]
fn a_frozen_model_goes_on_learning() {
    let (folder, version) = (Folder::new(), repository().join("tests/fixtures/formats/1"));
    for name in ["mixed.model", "mixed.train", "mixed.test"] {
        folder.write(name, std::fs::read(version.join(name)).unwrap());
    }
    let before = folder.run("classify mixed.model mixed.test --distribution").0;
    folder.run("update mixed.model --add mixed.test");
    assert_ne!(folder.run("classify mixed.model mixed.test --distribution").0, before);
    folder.run("update mixed.model --remove mixed.test");
    assert_eq!(folder.run("classify mixed.model mixed.test --distribution").0, before);
}
