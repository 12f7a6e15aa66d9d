//! The saved model: the same bytes every time, and a clear error for any damage.

use nimbl::files::FileError;
use nimbl::{Classifier, Dataset, Error, Metric, Model, Options};
use nimbl_storage::container;
use nimbl_tests::generate::{file_text, rows};

use crate::support::{Folder, train, words};

fn bytes_of(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    container::write(model, &mut bytes).unwrap();
    bytes
}

fn small_model() -> Vec<u8> {
    let data = Dataset::collect([(["a", "x"], "P"), (["b", "x"], "Q")]).unwrap();
    bytes_of(
        &Model::train(
            data,
            &Options {
                metric: Metric::Mvdm,
                ..Options::default()
            },
        )
        .unwrap(),
    )
}

#[test]
fn the_same_data_and_options_give_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    folder.write("train", file_text(&words(30_000, 0).0, " "));
    for options in ["", "--metric jeffrey --segments 3"] {
        folder.run(&format!("train train -o one --workers 1 {options}"));
        folder.run(&format!("train train -o four --workers 4 {options}"));
        let bytes = std::fs::read(folder.path("one")).unwrap();
        assert!(bytes == std::fs::read(folder.path("four")).unwrap());
        assert!(bytes == bytes_of(&Classifier::open(folder.path("one")).unwrap().model()));
    }
}

#[test]
fn a_change_to_any_byte_is_an_error() {
    let mut bytes = small_model();
    assert!(container::from_bytes::<Model>("model", &bytes).is_ok());
    for position in 0..bytes.len() {
        bytes[position] ^= 1 << (position % 8);
        assert!(
            container::from_bytes::<Model>("model", &bytes).is_err(),
            "byte {position}"
        );
        bytes[position] ^= 1 << (position % 8);
    }
}

#[test]
fn a_file_cut_anywhere_is_reported_as_damaged() {
    let bytes = small_model();
    for len in 1..bytes.len() {
        let error = container::from_bytes::<Model>("model", &bytes[..len]).unwrap_err();
        assert!(matches!(error, FileError::Damaged { .. }), "{len} bytes: {error}");
    }
}

#[test]
fn a_newer_file_and_a_foreign_one_are_told_apart() {
    let folder = Folder::new();
    let mut newer = small_model();
    newer[8] += 1;
    folder.write("newer", newer).write("text", "a b C\n").write("empty", "");
    assert!(matches!(
        Classifier::open(folder.path("newer")),
        Err(Error::File(FileError::Newer { .. }))
    ));
    folder.refuses("classify newer text", "upgrade nimbl");
    folder.refuses("info text", "text: this is not a model");
    folder.refuses("info empty", "empty: this is not a model");
}

#[test]
fn replacing_a_model_does_not_disturb_those_who_have_it_mapped() {
    let folder = Folder::new();
    let (training, test) = words(3000, 200);
    let first = Classifier::from(train(&training, &Options::default()));
    first.save(folder.path("model")).unwrap();
    let mapped = Classifier::open(folder.path("model")).unwrap();
    Classifier::from(train(&training[..5], &Options::default()))
        .save(folder.path("model"))
        .unwrap();
    assert_eq!(
        mapped.submit(rows(&test)).wait().unwrap(),
        first.submit(rows(&test)).wait().unwrap()
    );
    assert_eq!(Classifier::open(folder.path("model")).unwrap().model().instances(), 5);
    assert_eq!(folder.names(), ["model"]);
}

#[test]
fn the_values_of_an_ignored_column_are_not_saved() {
    let data = Dataset::collect([(["a-private-name", "x"], "P"), (["another", "y"], "Q")]).unwrap();
    let model = Model::train(
        data,
        &Options {
            feature_metrics: [(0, Metric::Ignore)].into(),
            ..Options::default()
        },
    )
    .unwrap();
    assert!(!String::from_utf8_lossy(&bytes_of(&model)).contains("private"));
    assert!(
        model
            .with_options(&Options::default())
            .unwrap_err()
            .to_string()
            .contains("column 1 was ignored in training")
    );
}
