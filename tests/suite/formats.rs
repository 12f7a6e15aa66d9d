//! Files that were saved in each format version still open, and still give the answers that they gave then.
//!
//! The README in a version's folder of fixtures explains its `cases`.

use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use nimbl::vectors::{
    CnnsClassifier, Distance, Effort, Embedding, Ids, Index, Match, Recall, Representatives, Request, Search,
};
use nimbl::{Algorithm, Classifier, FeatureOrder, Options, Schema, Weighting};

use crate::support::{Folder, repository};

/// A saved file, and the commands that made it and that use it.
struct Case<'a> {
    folder: &'a Folder,
    saved: &'a str,
    making: &'a str,
    using: &'a str,
}

impl Case<'_> {
    fn run(&self, commands: &str) -> String {
        commands
            .split(" ; ")
            .map(|command| self.folder.run(command).0)
            .collect()
    }

    fn answers(&self) -> String {
        self.run(self.using)
    }

    /// A search to a recall need not give the frozen ids, since a later release may choose other buckets. It must find
    /// that share of the true ones.
    #[track_caller]
    fn assert_frozen_answers(&self, when: &str) {
        let frozen = self.folder.read(&format!("{}.answers", self.saved));
        let mut rest = frozen.as_str();
        for command in self.using.split(" ; ") {
            let answers = self.run(command);
            let lines = rest.split_inclusive('\n').take(answers.lines().count());
            let (expected, later) = rest.split_at(lines.map(str::len).sum());
            rest = later;
            let Some((search, recall)) = command.split_once(" --recall ") else {
                assert_eq!(answers, expected, "{} {when}", self.saved);
                continue;
            };
            let exact = self.run(&format!("{search} --exact"));
            let shared = |(found, exact): (&str, &str)| {
                found
                    .split(' ')
                    .filter(|&id| exact.split(' ').any(|own| own == id))
                    .count()
            };
            let found: usize = answers.lines().zip(exact.lines()).map(shared).sum();
            let least = recall.parse::<f64>().unwrap() * exact.split_whitespace().count() as f64;
            assert!(found as f64 >= least, "{} {when}", self.saved);
        }
        assert_eq!(rest, "", "{} {when}", self.saved);
    }

    fn make_again(&self) {
        self.run(&format!("{} -o {}", self.making, self.saved));
    }

    /// The file of queries, which also serves as data to add.
    fn queries(&self) -> &str {
        self.using.split(' ').nth(2).unwrap()
    }

    fn update(&self, arguments: &str) {
        self.run(&format!("update {} {arguments}", self.saved));
    }

    fn classifier(&self) -> Classifier {
        Classifier::open(self.folder.path(self.saved)).unwrap()
    }

    fn index(&self) -> Index {
        Index::open(self.folder.path(self.saved)).unwrap()
    }
}

/// A scratch folder with a version's files, decompressed.
fn unpack(version: &Path) -> Folder {
    let folder = Folder::new();
    let paths = version.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.is_file()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let stored = std::fs::read(&path).unwrap();
        if let Some(name) = name.strip_suffix(".gz") {
            let mut contents = Vec::new();
            GzDecoder::new(&stored[..]).read_to_end(&mut contents).unwrap();
            folder.write(name, contents);
        } else {
            folder.write(name, stored);
        }
    }
    folder
}

/// Checks each case of each version whose saved file has this ending.
fn for_each_case(ending: &str, check: impl Fn(&Case<'_>)) {
    let mut checked = 0;
    for version in repository().join("tests/fixtures/formats").read_dir().unwrap() {
        let folder = unpack(&version.unwrap().path());
        let cases = folder.read("cases");
        assert_eq!(
            cases.lines().count(),
            folder.names().iter().filter(|name| name.ends_with(".answers")).count()
        );
        for line in cases.lines() {
            let [saved, making, using] = line.split(" | ").collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            if saved.ends_with(ending) {
                check(&Case {
                    folder: &folder,
                    saved,
                    making,
                    using,
                });
                checked += 1;
            }
        }
    }
    assert!(checked > 0, "no case ends in {ending}");
}

#[test]
fn every_frozen_file_gives_its_frozen_answers_also_when_saved_again() {
    for_each_case("", |case| {
        case.assert_frozen_answers("as it was saved");
        case.run(&format!("info {}", case.saved));

        let path = case.folder.path(case.saved);
        match case.saved.rsplit('.').next().unwrap() {
            "model" => case.classifier().save(&path).unwrap(),
            "index" => case.index().save(&path).unwrap(),
            "cnns" => CnnsClassifier::open(&path).unwrap().save(&path).unwrap(),
            other => panic!("{other} is no kind of saved file"),
        }
        case.assert_frozen_answers("saved again");
    });
}

/// Some options, such as the feature order, show in no answer once the model is built. So they are compared as well.
#[test]
fn a_frozen_model_equals_one_that_is_trained_now() {
    for_each_case(".model", |case| {
        let frozen = case.classifier().model();
        case.make_again();
        case.assert_frozen_answers("trained again");
        let fresh = case.classifier().model();
        assert_eq!(frozen.options(), fresh.options(), "{}", case.saved);
        // Format 1 recognised numbers and nothing else, so its other columns hold tokens.
        let untyped = |schema: &Schema| Schema {
            columns: Vec::new(),
            ..schema.clone()
        };
        assert_eq!(untyped(frozen.schema()), untyped(fresh.schema()), "{}", case.saved);
        assert_eq!(
            frozen.schema().numeric_features(),
            fresh.schema().numeric_features(),
            "{}",
            case.saved
        );
        assert_eq!(frozen.features(), fresh.features(), "{}", case.saved);
    });
}

#[test]
fn a_frozen_model_goes_on_learning() {
    for_each_case(".model", |case| {
        let model = case.classifier().model();
        if matches!(model.options().algorithm, Algorithm::IgTree | Algorithm::Ib2) {
            return;
        }
        let adding = format!("--add {}", case.queries());
        case.update(&adding);
        assert!(
            case.classifier().model().instances() > model.instances(),
            "{}",
            case.saved
        );
        let learned = case.answers();
        case.update(&format!("--remove {}", case.queries()));
        // A word among the queries makes a lenient model's feature symbolic, and it stays so.
        if !model.options().lenient_numbers {
            case.assert_frozen_answers("after adding and removing");
        }

        case.make_again();
        case.update(&adding);
        assert_eq!(learned, case.answers(), "{} learns unlike a fresh model", case.saved);
    });
}

#[test]
fn a_frozen_index_adapts_its_effort_and_gives_its_vectors_back() {
    for_each_case("projected.index", |case| {
        let index = case.index();
        let stored = index.get(&Ids::integers([77])).unwrap();
        assert_eq!(
            index.search(&stored, Search::exact(1)).unwrap(),
            [[Match::new(77, 0.0)]]
        );
        let answers = index.find(&stored, &Request::nearest(5).with_effort(Effort::Recall(0.8)));
        assert_eq!(answers.unwrap().recall(), Recall::Unmeasured, "the search is not exact");
    });
}

#[test]
fn a_frozen_index_takes_and_loses_vectors() {
    for_each_case(".index", |case| {
        let search = format!("search {} {} -k 3 --exact", case.saved, case.queries());
        let before = case.run(&search);
        let (_, log) = case
            .folder
            .run(&format!("update {} --add {}", case.saved, case.queries()));
        assert_ne!(case.run(&search), before, "{}", case.saved);

        let (_, ids) = log.split_once("with ids ").unwrap();
        let ends: Vec<u32> = ids.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        let added: String = (ends[0]..=ends[1]).map(|id| format!("{id}\n")).collect();
        case.folder.write("added.ids", added);
        case.update("--remove added.ids");
        assert_eq!(case.run(&search), before, "{}", case.saved);
    });
}

/// An index is built alike only on one kind of CPU, so its options are compared with the command that made it.
#[test]
fn a_frozen_index_remembers_its_options() {
    for_each_case(".index", |case| {
        let given = |flag: &str| case.making.split(' ').skip_while(|&word| word != flag).nth(1);
        let model = case.index().model();
        let options = model.options();
        let distance = given("--distance").map_or(Distance::Euclidean, |name| name.parse().unwrap());
        let representatives =
            given("--representatives").map_or(Representatives::SupportVectors, |name| name.parse().unwrap());
        assert_eq!(options.distance, distance, "{}", case.saved);
        assert_eq!(options.representatives, representatives, "{}", case.saved);
        assert_eq!(
            options.standardise,
            case.making.contains("--standardise"),
            "{}",
            case.saved
        );
        assert_eq!(options.tf_idf, case.making.contains("--tf-idf"), "{}", case.saved);
        assert_eq!(
            options.seed.to_string(),
            given("--seed").unwrap_or("0"),
            "{}",
            case.saved
        );
        if let Some(name) = given("--embedding") {
            assert_eq!(
                options.embedding,
                Some(name.parse::<Embedding>().unwrap()),
                "{}",
                case.saved
            );
        }
        for (flag, saved) in [
            ("--clusters", options.clusters),
            ("--bucket-limit", options.bucket_limit),
        ] {
            if let Some(number) = given(flag) {
                assert_eq!(saved, number.parse().ok(), "{} {flag}", case.saved);
            }
        }
    });
}

#[test]
fn options_that_only_the_library_can_set_are_remembered() {
    let folder = unpack(&repository().join("tests/fixtures/formats/1"));
    let feature_order = FeatureOrder::By(Weighting::Given(vec![1.0, 5.0, 2.0, 4.0, 3.0]));
    let options = Options {
        all_statistics: true,
        feature_order,
        ..Options::default()
    };
    let frozen = Classifier::open(folder.path("library.saved")).unwrap().model();
    let fresh = Classifier::train_file(folder.path("words.train"), &options)
        .unwrap()
        .model();
    assert_eq!(frozen.options(), &options);
    assert_eq!(frozen.features(), fresh.features());
}
