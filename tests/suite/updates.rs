//! Models that keep learning, and models trained in bounded memory, answer as those built in one piece.

use std::sync::atomic::{AtomicBool, Ordering};

use nimbl::system::Workload;
use nimbl::vectors::{Distance, Embedding, Index, IndexOptions, Search, VectorQueries, Vectors};
use nimbl::{Algorithm, Changes, Classifier, Dataset, Model, Options, Pattern, Prediction, Queries, Workers};
use nimbl_engine::symbolic::Method;
use nimbl_engine::symbolic::{Scratch, SpillTrainer};
use nimbl_storage::DiskSpillStore;
use nimbl_tests::generate::{Instance, Shape, examples, file_text, pick, rows, seeded};
use nimbl_tests::reference::{Answer, Reference};
use rand::RngExt;

use crate::support::{Folder, all_details, cases, train, words};
use crate::vectors::data::{Truth, clouds, dense, map};

fn answers(model: &Model, test: &[Instance]) -> Vec<Prediction> {
    model
        .answer(
            &Queries {
                rows: rows(test),
                details: all_details(model.options()),
            },
            &mut Scratch::default(),
        )
        .unwrap()
}

fn changes(add: &[Instance], remove: &[Instance]) -> Changes {
    Changes {
        add: vec![examples(add)],
        remove: vec![examples(remove)],
    }
}

#[test]
fn after_any_updates_answers_equal_brute_force_on_the_remaining_data() {
    for seed in cases(50) {
        let random = &mut seeded(seed);
        let shape = Shape::random(random);
        let options = Options {
            algorithm: pick(random, &[Algorithm::Ib1, Algorithm::Tribl, Algorithm::Tribl2]),
            ..shape.any_options(random)
        };
        let size = pick(random, &[2, 60, 600]);
        let mut history = shape.instances(random, size, 0.9);
        let mut stored = history.clone();
        let order = Reference::train(&history, &options).order();
        let classifier = Classifier::from(train(&stored, &options));
        for _ in 0..5 {
            let size = pick(random, &[0, 1, 20, 90]);
            let added = shape.instances(random, size, 1.0);
            history.extend(added.clone());
            stored.extend(added.clone());
            let removed: Vec<_> = (0..pick(random, &[0, 3, 40]).min(stored.len() - 1))
                .map(|_| stored.remove(random.random_range(0..stored.len())))
                .collect();
            classifier.update(&changes(&added, &removed)).unwrap();
            // What no row has any more loses its place in the order.
            for past in &mut history {
                for (column, value) in past.values.iter_mut().enumerate() {
                    if stored.iter().all(|row| row.values[column] != *value) {
                        *value = "erased".into();
                    }
                }
                if stored.iter().all(|row| row.class != past.class) {
                    past.class = "erased".into();
                }
            }

            let test = [shape.instances(random, 12, 1.1), removed.into_iter().take(8).collect()].concat();
            let reference = Reference::train_in_order_of(&stored, &options, &history, Some(&order));
            let found = answers(&classifier.model(), &test);
            for (query, prediction) in test.iter().zip(&found) {
                assert_eq!(
                    Answer::from(prediction),
                    reference.classify(&query.values),
                    "seed {seed}: {query:?} under {options:?}"
                );
            }
            for model in [Method::Walk, Method::Blocks, Method::Table]
                .into_iter()
                .flat_map(|method| classifier.model().with_search(method, None))
            {
                assert!(answers(&model, &test) == found, "seed {seed}");
            }
            let reloaded = Classifier::from_bytes(&classifier.to_bytes())
                .unwrap()
                .with_workers(Workers {
                    count: 3,
                    pattern: Pattern::Dimbl,
                });
            assert!(
                reloaded
                    .unwrap()
                    .answer(Queries {
                        rows: rows(&test),
                        details: all_details(&Options::default())
                    })
                    .unwrap()
                    == found,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn rebuilding_after_additions_equals_training_on_everything() {
    let (training, test) = words(900, 100);
    let options = Options {
        algorithm: Algorithm::Tribl2,
        k: 3,
        ..Options::default()
    };
    let updated = train(&training[..4], &options)
        .updated(&changes(&training[4..], &[]))
        .unwrap();
    assert_ne!(updated.features(), train(&training, &options).features());
    assert!(answers(&updated.rebuilt().unwrap(), &test) == answers(&train(&training, &options), &test));
}

#[test]
fn thousands_of_updates_leave_few_segments() {
    let training = words(4000, 0).0;
    let classifier = Classifier::from(train(&training[..2000], &Options::default()));
    for (added, removed) in training[2000..].chunks(1).zip(training.chunks(1)) {
        classifier.update(&changes(added, removed)).unwrap();
        assert!(classifier.model().segment_sizes().len() <= 5);
    }
    assert_eq!(classifier.model().instances(), 2000);
}

#[test]
fn each_batch_sees_one_version_while_updates_go_on() {
    let instance = |count| Instance {
        values: vec!["x".into()],
        class: "A".into(),
        count,
        weight: None,
    };
    let classifier = Classifier::from(train(&[instance(1)], &Options::default()))
        .with_workers(Workers {
            count: 3,
            pattern: Pattern::Mumbl,
        })
        .unwrap();
    let done = AtomicBool::new(false);
    let queries = rows(&vec![instance(1); 1000]);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..300).for_each(|_| classifier.update(&changes(&[instance(1)], &[])).unwrap());
            done.store(true, Ordering::SeqCst);
        });
        let mut last = 0.0;
        while last < 301.0 {
            let finished = done.load(Ordering::SeqCst);
            let predictions = classifier.answer(queries.clone()).unwrap();
            assert!(
                predictions[0].score >= last
                    && predictions
                        .iter()
                        .all(|prediction| prediction.score == predictions[0].score)
            );
            last = predictions[0].score;
            assert!(!finished || last == 301.0);
        }
    });
}

#[test]
fn the_runner_updates_rebuilds_prunes_and_refuses() {
    let folder = Folder::new();
    folder
        .write("train", "a x P\nb y Q\nsecret y Q\n")
        .write("more", "c z R\n")
        .write("less", "secret y Q\n")
        .write("test", "c z\n");
    folder.run("train train --format columns -o model");
    assert!(
        folder
            .run("update model --add more --remove less")
            .1
            .contains("went from 3 to 3 instances")
    );
    assert_eq!(folder.run("classify model test").0, "c z R\n");
    let saved = std::fs::read(folder.path("model")).unwrap();
    assert!(!String::from_utf8_lossy(&saved).contains("secret"));
    folder.write("twice", "a x P\n\na x P\n").refuses(
        "update model --add more --remove twice",
        "twice:3: the model holds no such instance",
    );
    folder
        .write("all", "a x P\nb y Q\nc z R\n")
        .refuses("update model --remove all", "remove every instance");
    assert!(saved == std::fs::read(folder.path("model")).unwrap());
    folder.run("update model --prune -o tree");
    assert_eq!(folder.run("classify tree test").0, "c z R\n");
    folder.refuses("update tree --add more", "has been pruned");
    folder.run("train train --algorithm ib2 -o ib2");
    folder.refuses("update ib2 --add more", "kept only the instances");
}

#[test]
fn training_in_bounded_memory_answers_as_training_in_one_piece() {
    let folder = Folder::new();
    for seed in cases(60) {
        let random = &mut seeded(seed);
        let shape = Shape::random(random);
        let options = Options {
            tie_seed: random.random_bool(0.3).then_some(seed),
            ..shape.any_options(random)
        };
        let mut training = shape.instances(random, 700, 1.0);
        let test = shape.instances(random, 40, 1.1);
        training.iter_mut().step_by(9).for_each(|instance| instance.count = 3);
        let mut spool = SpillTrainer::new(DiskSpillStore::new(folder.path("")), pick(random, &[20_000, 90_000]));
        let mut dataset = Dataset::default();
        for batch in training.chunks(50) {
            dataset.add(&examples(batch)).unwrap();
            if spool.is_due(&dataset) {
                spool.take(&mut dataset).unwrap();
            }
        }
        assert!(!spool.is_empty());
        let model = Classifier::from_bytes(&Classifier::from(spool.train(dataset, &options).unwrap()).to_bytes())
            .unwrap()
            .model();
        assert!(
            answers(&model, &test) == answers(&train(&training, &options), &test),
            "seed {seed}: {options:?}"
        );
    }
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn the_runner_recognises_numbers_and_stays_exact_under_a_budget() {
    let folder = Folder::new();
    let (training, test) = words(90_000, 200);
    let table = |instances| {
        format!(
            "n;a;b;c;d;e;class\n{}",
            file_text(instances, ";")
                .lines()
                .enumerate()
                .map(|(row, line)| format!("{},5;{line}\n", row % 70))
                .collect::<String>()
        )
    };
    folder.write("train", table(&training)).write("test", table(&test));
    folder.run("train train -o model --memory 4M -k 3");
    assert!(!folder.run("info model").0.contains("in 1 segment"));
    assert_eq!(
        folder.run("classify model test --distribution").0,
        folder.run("classify train test --distribution -k 3").0
    );
    folder
        .write("train", table(&training) + "many;a;a;a;a;a;C0\n")
        .refuses("train train -o other --memory 4M", "train:90002: column 1");
    assert_eq!(folder.names(), ["model", "test", "train"]);
}

#[test]
#[cfg(target_os = "linux")]
fn training_that_is_killed_leaves_none_of_its_spool() {
    let folder = Folder::new();
    let mut training = folder
        .process("train - -o model --format columns --memory 1M")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // A pipe holds far less than this, so most of it has been spooled when the write returns.
    std::io::Write::write_all(training.stdin.as_mut().unwrap(), "a b c X\n".repeat(300_000).as_bytes()).unwrap();
    let mapped = std::fs::read_to_string(format!("/proc/{}/maps", training.id())).unwrap();
    assert!(
        mapped.contains(folder.path("").to_str().unwrap()),
        "nothing was spooled"
    );
    training.kill().and_then(|()| training.wait()).unwrap();
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn an_index_keeps_its_recall_through_additions_and_removals() {
    // The vectors that are added, and half of the queries, come from clusters that the index has not seen.
    let old = map(&clouds(1, 5100, 24, 12), |_, _, value| {
        (value * 5.0 + 128.0).round().clamp(0.0, 255.0)
    });
    let new = map(&clouds(2, 2600, 24, 12), |_, _, value| value * 5.0 + 100.0);
    let index = Index::build(&dense(&old[..5000]), &IndexOptions::default()).unwrap();
    let queries = [&old[5000..], &new[2500..]].concat();
    let mut by_id = old[..5000].to_vec();
    for (added, removed) in [(&new[..700], 0..200), (&new[700..2500], 5100..5200)] {
        let ids = index
            .update(Some(&dense(added)), &removed.clone().collect::<Vec<_>>())
            .unwrap();
        assert_eq!(ids, by_id.len() as u32..(by_id.len() + added.len()) as u32);
        by_id.extend_from_slice(added);
        removed.for_each(|id| by_id[id as usize] = vec![1e6; 24]);
        let truth = Truth::new(&by_id, &queries, Default::default());
        let reloaded = Index::from_bytes(&index.to_bytes()).unwrap();
        assert_eq!(
            truth.recall(&reloaded.search(&dense(&queries), Search::exact(10)).unwrap(), 10),
            1.0
        );
        assert!(truth.recall(&reloaded.search(&dense(&queries), Search::nearest(10)).unwrap(), 10) >= 0.93);
    }
    assert!(
        index
            .update(None, &[7])
            .unwrap_err()
            .to_string()
            .contains("no vector with id 7")
    );

    let folder = Folder::new();
    folder
        .write("base", "0,0\n5,5\n9,9\n")
        .write("more", "1,1\n")
        .write("ids", "0\n")
        .run("index base -o index");
    assert!(
        folder
            .run("update index --add more --remove ids")
            .1
            .contains("went from 3 to 3 vectors, the new ones with ids 3 to 3")
    );
    assert_eq!(folder.run("search index base -k 1").0, "3\n1\n2\n");
}

#[test]
fn an_index_takes_any_run_of_changes_in_few_segments() {
    for seed in cases(6) {
        let random = &mut seeded(seed);
        let points = clouds(seed, 5000, 12, 6);
        let distance = [Distance::Euclidean, Distance::Cosine, Distance::DotProduct][seed as usize % 3];
        let embedding = Some(if seed % 6 == 4 {
            Embedding::Spectral
        } else {
            Embedding::Linear
        });
        let queries = &points[4950..];
        let mut live = Vec::from_iter(0..2500);
        let index = Index::build(
            &dense(&points[..2500]),
            &IndexOptions {
                distance,
                embedding,
                ..Default::default()
            },
        );
        let index = index.unwrap();
        let mut most_segments = 0;
        for _ in 0..14 {
            let next = index.model().next_id() as usize;
            let added = pick(random, &[0, 1, 1, 3, 20, 60]);
            let among = pick(random, &[2, 2000]);
            let mut take = || live.remove(live.len() - 1 - random.random_range(0..among));
            let removed: Vec<u32> = (0..[0, 0, 1, 9][(next + added) % 4]).map(|_| take()).collect();
            let added = (added > 0).then(|| dense(&points[next..next + added]));
            live.extend(index.update(added.as_ref(), &removed).unwrap());

            let sizes = index.model().segment_sizes();
            assert!(sizes.iter().sum::<usize>() == live.len() && sizes.windows(2).all(|pair| pair[0] > 16 * pair[1]));
            most_segments = most_segments.max(sizes.len());
            let stored: Vec<_> = live.iter().map(|&id| points[id as usize].clone()).collect();
            let truth = Truth::new(&stored, queries, distance);
            let reloaded = Index::from_bytes(&index.to_bytes());
            let split = reloaded
                .unwrap()
                .with_workers(Workers {
                    count: 3,
                    pattern: Pattern::Dimbl,
                })
                .unwrap();
            for (search, least) in [(Search::exact(10), 1.0), (Search::nearest(10), 0.9)] {
                let mut found = index.search(&dense(queries), search).unwrap();
                assert_eq!(
                    split
                        .submit(VectorQueries {
                            vectors: dense(queries),
                            search
                        })
                        .wait()
                        .unwrap(),
                    found
                );
                found
                    .iter_mut()
                    .flatten()
                    .for_each(|found| found.id = live.binary_search(&found.id).unwrap() as u32);
                assert!(truth.recall(&found, 10) >= least, "seed {seed}, {sizes:?}");
            }
        }
        assert!(most_segments > 1, "seed {seed}");
        let rebuilt = Index::from(index.model().rebuilt().unwrap());
        let exact = Search::exact(10);
        assert_eq!(rebuilt.model().segment_sizes(), [live.len()]);
        assert_eq!(
            rebuilt.search(&dense(queries), exact).unwrap(),
            index.search(&dense(queries), exact).unwrap()
        );
    }
}

#[test]
fn a_removed_vector_cannot_be_worked_out_from_a_mean_in_the_file() {
    for offset in [0.0, 1e6] {
        let points: Vec<f64> = clouds(0, 100, 4, 4)
            .concat()
            .iter()
            .map(|value| value + offset + 1e-9)
            .collect();
        let index = Index::build(&Vectors::from_f64(points.clone(), 4).unwrap(), &IndexOptions::default()).unwrap();
        let mean = points.iter().step_by(4).sum::<f64>() / 100.0;
        let holds_it = || {
            let bytes = index.to_bytes();
            let singles = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes).into());
            let doubles = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
            singles.chain(doubles).any(|number: f64| (number - mean).abs() < 1e-5)
        };
        assert_eq!(holds_it(), offset == 0.0);
        index.update(None, &[7]).unwrap();
        assert!(!holds_it());
    }
}

#[test]
fn an_index_is_calibrated_again_once_its_removals_add_up() {
    let index = Index::build(&dense(&clouds(0, 1000, 6, 6)), &IndexOptions::default()).unwrap();
    for (removed, rebuilt) in [(0..20, false), (20..40, true)] {
        index.update(None, &Vec::from_iter(removed)).unwrap();
        assert_eq!(
            index.to_bytes() == Index::from(index.model().rebuilt().unwrap()).to_bytes(),
            rebuilt
        );
    }
}

#[test]
fn an_empty_batch_of_any_width_adds_nothing() {
    let index = Index::build(&dense(&clouds(0, 20, 4, 4)), &IndexOptions::default()).unwrap();
    assert!(
        index
            .update(Some(&Vectors::from_f32(Vec::new(), 9).unwrap()), &[1, 2])
            .unwrap()
            .is_empty()
    );
    assert_eq!(index.search_one(&[0.0; 4], Search::exact(20)).unwrap().len(), 18);
}

#[test]
fn a_removed_vector_is_not_left_in_the_file() {
    for embedding in [Embedding::Linear, Embedding::Spectral] {
        let mut points = clouds(0, 900, 6, 6);
        points[5] = vec![1234.5; 6];
        let options = IndexOptions {
            embedding: Some(embedding),
            ..IndexOptions::default()
        };
        let index = Index::build(&dense(&points), &options).unwrap();
        let holds_it = || {
            index
                .to_bytes()
                .windows(4)
                .any(|bytes| bytes == 1234.5f32.to_le_bytes())
        };
        assert!(holds_it());
        index.update(None, &[5]).unwrap();
        assert!(!holds_it(), "{embedding}");
    }
}
