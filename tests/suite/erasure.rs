//! What only removed rows had is in nothing that is saved, exported or shown.

use nimbl::{Algorithm, Changes, Classifier, FeatureOrder, Metric, Options};
use nimbl_tests::generate::{Instance, Shape, examples, pick, seeded};

use crate::support::{Folder, cases, train};

fn removal(rows: &[Instance]) -> Changes {
    Changes {
        add: Vec::new(),
        remove: vec![examples(rows)],
    }
}

fn holds(bytes: &[u8], secret: &[u8]) -> bool {
    bytes.windows(secret.len()).any(|window| window == secret)
}

#[test]
fn no_saved_or_exported_file_holds_what_only_a_removed_row_had() {
    let folder = Folder::new();
    let secret_row = "Zelda,a-rather-long-name,7654.321,leper\n";
    let others: String = (0..400)
        .map(|row| format!("w{},v{},{}.5,c{}\n", row % 7, row % 11, row % 13, row % 3))
        .collect();
    folder
        .write("train", format!("{secret_row}{others}"))
        .write("secret", secret_row)
        .write("test", "w1,v1,1.5\n");
    let number = 7654.321f64.to_le_bytes();
    let secrets: [&[u8]; 5] = [b"7654.321", b"Zelda", b"rather-long", &number, b"leper"];
    for options in ["", "--metric mvdm", "--metric edit --algorithm tribl2 --segments 3"] {
        folder.run(&format!("train train -o model {options}"));
        // A model holds the number as a float, and only an export writes it out.
        assert!(
            secrets[1..]
                .iter()
                .all(|secret| holds(&std::fs::read(folder.path("model")).unwrap(), secret))
        );
        folder.run("update model --remove secret");
        folder.run("update model --prune -o pruned");
        folder.run("train model --algorithm ib2 -o ib2");
        folder.run("timbl -i model -I base");
        folder.write(
            "shown",
            folder.run("info model").0 + &folder.run("classify model test --normalise smoothed").0,
        );
        for name in ["model", "pruned", "ib2", "base", "shown"] {
            let bytes = std::fs::read(folder.path(name)).unwrap();
            assert!(
                !secrets.iter().any(|secret| holds(&bytes, secret)),
                "{name} under {options:?}"
            );
        }
    }
}

#[test]
fn a_model_that_forgets_as_much_as_it_learns_does_not_grow() {
    let row = |number: usize| Instance {
        values: vec![format!("value-{number}")],
        class: format!("c{}", number / 70),
        count: 1,
        weight: None,
    };
    let window = |turn: usize| (100 * turn..100 * turn + 100).map(row).collect::<Vec<_>>();
    let classifier = Classifier::from(train(&window(0), &Options::default()));
    let mut sizes = Vec::new();
    for turn in 1..100 {
        classifier
            .update(&Changes {
                add: vec![examples(&window(turn))],
                ..removal(&window(turn - 1))
            })
            .unwrap();
        assert_eq!(classifier.model().values(0).count(), 100);
        assert!(classifier.model().classes().len() <= 3);
        assert_eq!(
            classifier.classify(&row(100 * turn).values).unwrap().label.to_string(),
            row(100 * turn).class
        );
        sizes.push(classifier.to_bytes().len());
    }
    assert!(sizes[50..].iter().max().unwrap() * 10 < sizes[..50].iter().max().unwrap() * 11);
}

#[test]
fn pruning_gives_the_tree_that_training_one_would() {
    for seed in cases(60) {
        let random = &mut seeded(seed);
        let shape = Shape::random(random);
        let chosen = FeatureOrder::Given((0..shape.columns.len()).rev().collect());
        let options = Options {
            feature_order: pick(random, &[FeatureOrder::Automatic, FeatureOrder::Automatic, chosen]),
            tie_seed: pick(random, &[None, Some(seed)]),
            ..shape.options(random)
        };
        let training = shape.instances(random, 300, 1.0);
        let extra = shape.instances(random, 20, 1.5);
        let pruned = train(&[&training[..], &extra].concat(), &options)
            .updated(&removal(&extra))
            .unwrap()
            .pruned();
        let tree = Options {
            algorithm: Algorithm::IgTree,
            k: 1,
            decay: Default::default(),
            metric: Metric::Overlap,
            ..options
        };
        assert!(
            pruned.unwrap().to_tree(true) == train(&training, &tree).to_tree(true),
            "seed {seed}"
        );
    }
}
