//! The saved model: the same bytes every time, and a clear error for any damage.

use nimbl::files::FileError;
use nimbl::{Classifier, Dataset, Error, Metric, Model, Options};
use nimbl_engine::persist::{Damage, Node, Persist, Saved, Sink};
use nimbl_storage::container::{self, Kind, Stored};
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

/// Two models in one file, as a pipeline would save them.
struct Pair(Model, Model);

impl Persist for Pair {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        Node::record([("first", self.0.store(sink)), ("second", self.1.store(sink))])
    }

    fn restore(saved: Saved<'_>) -> Result<Pair, Damage> {
        Ok(Pair(saved.field("first")?, saved.field("second")?))
    }
}

impl Stored for Pair {
    const KIND: Kind = Kind::Model;
}

#[test]
fn one_file_holds_several_models() {
    let training = words(300, 0).0;
    let first = train(&training, &Options::default());
    let pair = Pair(first.pruned().unwrap(), first);
    let mut bytes = Vec::new();
    container::write(&pair, &mut bytes).unwrap();
    let restored: Pair = container::from_bytes("pair", &bytes).unwrap();
    assert!(bytes_of(&restored.0) == bytes_of(&pair.0) && bytes_of(&restored.1) == bytes_of(&pair.1));
}

/// A model that is saved as some other release might save it.
struct Rewritten(Model, fn(&mut Vec<(&str, Node<'_>)>));

impl Persist for Rewritten {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        fn each_record(node: &mut Node<'_>, rewrite: fn(&mut Vec<(&str, Node<'_>)>)) {
            match node {
                Node::List(items) => items.iter_mut().for_each(|item| each_record(item, rewrite)),
                Node::Record(fields) => {
                    rewrite(fields);
                    fields.iter_mut().for_each(|(_, field)| each_record(field, rewrite));
                }
                _ => {}
            }
        }
        let mut root = self.0.store(sink);
        each_record(&mut root, self.1);
        root
    }

    fn restore(_: Saved<'_>) -> Result<Rewritten, Damage> {
        Err(Damage::MISSHAPEN)
    }
}

impl Stored for Rewritten {
    const KIND: Kind = Kind::Model;
}

#[test]
fn parts_are_found_by_name_and_an_unknown_tag_or_layout_is_refused() {
    fn set<'a>(fields: &mut [(&str, Node<'a>)], name: &str, value: Node<'a>) {
        if let Some((_, field)) = fields.iter_mut().find(|(own, _)| *own == name) {
            *field = value;
        }
    }
    let model = train(&words(300, 0).0, &Options::default());
    let open = |rewrite| {
        let mut bytes = Vec::new();
        container::write(&Rewritten(model.clone(), rewrite), &mut bytes).unwrap();
        container::from_bytes::<Model>("model", &bytes).map_err(|error| error.to_string())
    };
    let reordered_and_extended = open(|fields| {
        fields.reverse();
        fields.push(("from_a_later_release", Node::Whole(1)));
    });
    assert!(bytes_of(&reordered_and_extended.unwrap()) == bytes_of(&model));
    let other_blocks = open(|fields| set(fields, "block_leaves", Node::Whole(128)));
    assert!(
        other_blocks
            .unwrap_err()
            .contains("layout that this release cannot search")
    );
    let other_decay = open(|fields| set(fields, "decay", Node::Text("gaussian".into())));
    assert!(other_decay.unwrap_err().contains("that this release does not have"));
}

#[test]
fn a_file_of_version_0_is_refused() {
    let mut bytes = small_model();
    bytes[8] = 0;
    let error = container::from_bytes::<Model>("model", &bytes).unwrap_err();
    assert!(error.to_string().contains("format version"), "{error}");
}
