//! Instance bases and weights files, written and read back.

use std::io::Cursor;

use nimbl::files::Input;
use nimbl::{Algorithm, Classifier, Details, Distribution, Model, Options, Queries, Weighting};
use nimbl_storage::timbl::{BaseStyle, DataFormat, read_instance_base, write_instance_base};
use nimbl_tests::generate::{Shape, pick, rows, seeded};
use rand::RngExt;

use super::{folder, generated, output, tested};
use crate::support::{cases, train, words};

fn written(model: &Model, hashed: bool) -> Vec<u8> {
    let mut text = Vec::new();
    write_instance_base(
        &mut text,
        model,
        BaseStyle {
            hashed,
            node_counts: true,
            format: DataFormat::C45,
        },
    )
    .unwrap();
    text
}

#[test]
fn a_base_is_written_as_timbl_writes_it() {
    let folder = folder("a 1 x\\y A\nb 2.5 x B\nb 1 x B\n", "");
    folder.run("timbl -f train -mO:N2:I1 -w0 --Treeorder=DO -I base");
    let header =
        "# Status: complete\n# Permutation: < 2, 3! 1 >\n# Numeric: 2.\n# Ranges: 2 [1-2.5] .\n# Bin_Size: 20\n";
    let names = "# Version 4 (Hashed)\n#\nClasses\n1\tA\n2\tB\nFeatures\n1\t1\n2\tx\\\\y\n3\t2.5\n4\tx\n\n";
    let tree = "(2{ 1 1, 2 2 }[1(2[2(1{ 1 1 })\n,4(2{ 2 1 })\n]\n)\n,3(2[4(2{ 2 1 })\n]\n)\n]\n)\n";
    assert_eq!(folder.read("base"), [header, names, tree].concat());
}

#[test]
fn a_model_read_back_gives_the_same_answers_and_the_same_file() {
    for seed in cases(60) {
        let random = &mut seeded(seed);
        let shape = Shape::random(random);
        let mut instances = shape.instances(random, 200, 1.0);
        let test = shape.instances(random, 40, 1.1);
        // Names that need the stored form, or look like the tree's own punctuation.
        instances[0].class = pick(random, &["}", "a b", "(,[", "\\_"]).into();
        if random.random_bool(0.2) {
            instances
                .iter_mut()
                .for_each(|instance| instance.weight = Some(pick(random, &[0.5, 1.0, 3.0])));
        }
        // Measured weights may move in their last bit, since a base lists values in another order.
        let weights = shape.columns.iter().map(|_| pick(random, &[0.25, 1.0, 3.0])).collect();
        let mut options = Options {
            weighting: Weighting::Given(weights),
            ..shape.any_options(random)
        };
        options.algorithm = if options.algorithm == Algorithm::Ib2 {
            Algorithm::Ib1
        } else {
            options.algorithm
        };
        let model = train(&instances, &options);
        let hashed = random.random_bool(0.5);

        let text = written(&model, hashed);
        let tree = read_instance_base(Input::new("base", Cursor::new(text.clone())), None).unwrap();
        let loaded = Model::from_tree(
            &tree,
            &Options {
                feature_order: tree.options().feature_order,
                ..options
            },
        )
        .unwrap();
        let queries = Queries {
            rows: rows(&test),
            details: Details {
                distribution: Distribution::All,
                neighbours: None,
            },
        };
        let answers = |model: &Model| {
            let mut answers = Classifier::from(model.clone()).submit(queries.clone()).wait().unwrap();
            // Nodes are numbered in value order.
            answers.iter_mut().for_each(|answer| answer.node = None);
            answers
        };
        assert_eq!(answers(&loaded), answers(&model), "seed {seed}");
        assert!(!hashed || tree.pruned || written(&loaded, true) == text, "seed {seed}");
    }
}

#[test]
fn a_damaged_base_is_refused_or_works() {
    let (instances, test) = words(30, 5);
    let mut refused = 0;
    for seed in cases(3000) {
        let random = &mut seeded(seed);
        let algorithm = pick(random, &[Algorithm::Ib1, Algorithm::IgTree]);
        let mut text = written(
            &train(
                &instances,
                &Options {
                    algorithm,
                    ..Options::default()
                },
            ),
            random.random_bool(0.5),
        );
        let place = random.random_range(0..text.len() - 1);
        let cut = random.random_bool(0.1);
        match random.random_bool(0.5) {
            _ if cut => text.truncate(place),
            true => text[place] = pick(random, b"()[]{},! \n0129"),
            false => _ = text.remove(place),
        }
        let tree = read_instance_base(Input::new("base", Cursor::new(text)), None);
        assert!(!cut || tree.is_err(), "seed {seed}");
        match tree.ok().and_then(|tree| Model::from_tree(&tree, &tree.options()).ok()) {
            Some(model) => {
                _ = (
                    Classifier::from(model.clone()).classify(&test[0].values),
                    written(&model, true),
                )
            }
            None => refused += 1,
        }
    }
    assert!(refused > 1000);
}

#[test]
fn instances_added_to_a_base_or_a_model_count_as_if_trained_on() {
    let folder = generated();
    let lines: Vec<_> = folder.read("train").split_inclusive('\n').map(String::from).collect();
    folder
        .write("first", lines[..100].concat())
        .write("rest", lines[100..].concat());
    folder.run("timbl -f first --Treeorder=DO -I base");
    folder.run("train first -o model --format columns --feature-order columns");
    let flags = "-t test -mM -w0 -k3 +vdb+di+n";
    let whole = output(&folder, &format!("-f train --Treeorder=DO {flags}"));
    assert_eq!(output(&folder, &format!("-i model -f rest {flags}")), whole);
    assert_eq!(output(&folder, &format!("-i base -f rest -I base {flags}")), whole);
    assert_eq!(output(&folder, &format!("-i base {flags}")), whole);
}

#[test]
fn pruning_a_base_gives_the_igtree_of_its_order() {
    let folder = generated();
    folder.run("timbl -f train -a1 +D -I direct");
    folder.run("timbl -f train -a4 -I complete");
    folder.run("timbl -i complete --prune +D -I pruned");
    assert_eq!(folder.read("pruned"), folder.read("direct"));
    assert_eq!(
        output(&folder, "-a1 -i pruned -t test +vdb+md"),
        tested(&folder, "-a1 +D +vdb+md")
    );
    // An IB1 base has another order, which it keeps.
    folder.run("timbl -f train -I complete");
    folder.run("timbl -f train --prune -I pruned");
    assert_eq!(
        folder.read("pruned").lines().nth(1),
        folder.read("complete").lines().nth(1)
    );
    assert_ne!(
        folder.read("pruned").lines().nth(1),
        folder.read("direct").lines().nth(1)
    );

    folder.refuses("timbl -i pruned -a0 -t test", "IGTree only");
    folder.refuses("timbl -i pruned -t test -w3", "pruned.wgt: it has no `x2` weights");
    std::fs::remove_file(folder.path("pruned.wgt")).unwrap();
    folder.refuses(
        "timbl -i pruned -t test",
        "pruned.wgt: cannot open it: it is missing, and a pruned base needs it",
    );
    folder.refuses("evaluate pruned", "pruned: this is an instance base of TiMBL");
}

#[test]
fn train_converts_a_base_into_a_model() {
    let folder = generated();
    for (flags, options) in [("-a1", ""), ("-mM -k3", "--metric mvdm -k 3")] {
        folder.run(&format!("timbl -f train -I base {flags}"));
        folder.run(&format!("train base -o model {options}"));
        assert_eq!(folder.run("classify model test").0, tested(&folder, flags));
        assert_eq!(output(&folder, "-i model -t test"), tested(&folder, flags));
    }
}

#[test]
fn saved_weights_are_read_by_section() {
    let folder = generated();
    folder.run("timbl -f train -W weights");
    for (section, number) in [("", 1), (":ig", 2), (":3", 3), (":sv", 4), (":nw", 0)] {
        let flags = "-a4 -k3 -dID +vdb";
        assert_eq!(
            tested(&folder, &format!("{flags} -w weights{section}")),
            tested(&folder, &format!("{flags} -w{number}"))
        );
    }
    folder
        .write("weights", "1 1\n2 1\n")
        .refuses("timbl -f train -w weights", "from 1 to 5");
    folder
        .write("weights", "1 1\n1 1\n")
        .refuses("timbl -f train -w weights", "weights:2:");
}
