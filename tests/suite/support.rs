//! Small helpers for the tests.

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use nimbl::{Algorithm, Details, Distribution, Model, Options};
use nimbl_tests::generate::{Column, Instance, Shape, dataset, seeded};
use tempfile::TempDir;

/// The number of seeds for a property test. `NIMBL_CASES=20` runs twenty times as many.
pub fn cases(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("NIMBL_CASES").map_or(1, |factor| factor.parse().unwrap())
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Training and test instances with many ties.
pub fn words(train: usize, test: usize) -> (Vec<Instance>, Vec<Instance>) {
    let shape = Shape {
        columns: [3, 5, 2, 12, 40].map(Column::Words).to_vec(),
        classes: 4,
    };
    let mut random = seeded(1);
    (
        shape.instances(&mut random, train, 1.0),
        shape.instances(&mut random, test, 1.1),
    )
}

/// Everything that a model with these options can tell.
pub fn all_details(options: &Options) -> Details {
    Details {
        distribution: Distribution::All,
        neighbours: (options.algorithm != Algorithm::IgTree).then_some(5),
    }
}

pub fn train(instances: &[Instance], options: &Options) -> Model {
    Model::train(dataset(instances), options).unwrap()
}

/// A scratch folder in which the runner is run.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The runner with these arguments, which are split at spaces.
    pub fn process(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_nimbl-under-test"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.process(arguments).into()
    }

    /// Runs a command that must succeed, and returns its standard output and standard error.
    pub fn run(&self, arguments: &str) -> (String, String) {
        let outcome = self.command(arguments).assert().success();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        (text(&outcome.get_output().stdout), text(&outcome.get_output().stderr))
    }

    /// Runs a command that must fail cleanly with a message that holds `expected`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, expected: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "`{arguments}` ended with {}: {message}",
            output.status
        );
        assert!(
            message.contains(expected) && !message.contains("panicked"),
            "`{arguments}` said: {message}"
        );
    }
}
