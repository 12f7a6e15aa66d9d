//! TSK and CNNSk.

use nimbl::vectors::{Clustering, CnnsClassifier, IndexOptions, Representatives};
use nimbl::{Pattern, Rows, Workers};
use nimbl_tests::generate::seeded;
use rand::RngExt;

use super::data::{Points, clouds, dense, documents, map, normal, sparse, true_distance};

/// Two tight blobs of 100 points, close together, inside a loose arc of 200.
pub fn skewed(seed: u64) -> Points {
    let random = &mut seeded(seed);
    let point = |row: usize| {
        if row < 200 {
            return vec![
                if row < 100 { -0.05 } else { 0.05 } + 0.01 * normal(random),
                0.01 * normal(random),
            ];
        }
        let angle = random.random_range(0.0..1.5 * std::f64::consts::PI);
        let radius = 3.0 + 0.25 * normal(random);
        vec![radius * angle.cos(), radius * angle.sin()]
    };
    (0..400).map(point).collect()
}

#[test]
fn tsk_finds_the_three_clusters_of_the_skewed_set() {
    let expected: Vec<u32> = (0..400).map(|row| (row / 100).min(2)).collect();
    for representatives in [Representatives::SupportVectors, Representatives::Random] {
        let cluster = |seed| {
            Clustering::new(
                &dense(&skewed(seed)),
                &IndexOptions {
                    seed,
                    representatives,
                    ..IndexOptions::default()
                },
            )
            .unwrap()
        };
        assert!(
            (0..10).filter(|&seed| cluster(seed).labels == expected).count() >= 9,
            "{representatives}"
        );
    }
}

#[test]
fn tsk_separates_topics_in_sparse_counts() {
    let (points, topics) = documents(1, 600);
    let clustering = Clustering::new(
        &sparse(&points),
        &IndexOptions {
            tf_idf: true,
            ..IndexOptions::default()
        },
    )
    .unwrap();
    assert_eq!(clustering.clusters, 4);
    assert!(
        clustering
            .labels
            .iter()
            .zip(&topics)
            .filter(|(label, topic)| **label as usize == **topic)
            .count()
            > 590
    );
}

#[test]
fn tsk_takes_a_handful_of_rows_and_rows_that_are_all_equal() {
    let cluster = |points: &[Vec<f64>], clusters| {
        Clustering::new(
            &dense(points),
            &IndexOptions {
                clusters,
                ..IndexOptions::default()
            },
        )
        .map(|found| found.labels)
    };
    let few = [0.0, 0.1, 5.0, 0.2, 5.1, 5.3].map(|x| vec![x, 1.0]);
    assert_eq!(cluster(&few, Some(2)).unwrap(), [0, 0, 1, 0, 1, 1]);
    assert_eq!(cluster(&few[..1], None).unwrap(), [0]);
    assert_eq!(cluster(&vec![vec![1.0]; 50], None).unwrap(), [0; 50]);
    assert!(
        cluster(&few, Some(7))
            .unwrap_err()
            .to_string()
            .contains("only 6 distinct rows")
    );
}

#[test]
fn standardising_makes_the_scale_of_a_column_irrelevant() {
    let points = clouds(2, 300, 5, 3);
    let options = IndexOptions {
        standardise: true,
        clusters: Some(3),
        ..IndexOptions::default()
    };
    let labels = |points: &Points| Clustering::new(&dense(points), &options).unwrap().labels;
    assert_eq!(
        labels(&map(&points, |_, axis, value| value * f64::from(1 << (4 * axis)))),
        labels(&points)
    );
}

#[test]
fn cnnsk_votes_as_exact_knn_does_when_it_probes_every_bucket() {
    let points = clouds(3, 260, 6, 4);
    let class = |point: &Vec<f64>| if point[0] * point[1] > 0.0 { "same" } else { "mixed" };
    let (stored, queries) = points.split_at(60);
    let classes = Rows::collect(stored.iter().map(|point| [class(point)])).unwrap();
    let classifier = CnnsClassifier::train(
        &dense(stored),
        &classes,
        Some(5),
        &IndexOptions {
            bucket_limit: Some(40),
            clusters: Some(2),
            ..IndexOptions::default()
        },
    )
    .unwrap();
    assert_eq!(
        classifier.model().index().usual_probes(),
        classifier.model().index().buckets()
    );
    for (query, prediction) in queries.iter().zip(classifier.classify(&dense(queries)).unwrap()) {
        let mut votes: Vec<_> = stored
            .iter()
            .map(|point| (1.0 / true_distance(query, point, Default::default()), class(point)))
            .collect();
        votes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let score: f64 = votes[..5]
            .iter()
            .filter(|vote| prediction.label == vote.1)
            .map(|vote| vote.0)
            .sum();
        assert!((prediction.score / score - 1.0).abs() < 1e-5 && prediction.confidence() >= 0.5);
    }
}

#[test]
fn cnnsk_chooses_a_larger_k_for_noisy_labels_and_answers_alike_under_both_patterns() {
    let (points, topics) = documents(2, 1000);
    let noisy = |(row, topic): (usize, &usize)| [((topic + usize::from(row % 7 < 2)) % 4).to_string()];
    let classes = Rows::collect(topics[..800].iter().enumerate().map(noisy)).unwrap();
    let classifier = CnnsClassifier::train(
        &sparse(&points[..800]),
        &classes,
        None,
        &IndexOptions {
            tf_idf: true,
            ..IndexOptions::default()
        },
    )
    .unwrap();
    assert!(classifier.model().k() >= 9);
    let predictions = classifier.classify(&sparse(&points[800..])).unwrap();
    assert!(
        predictions
            .iter()
            .zip(&topics[800..])
            .filter(|(prediction, topic)| prediction.label.to_str() == topic.to_string())
            .count()
            >= 190
    );
    let divided = CnnsClassifier::from_bytes(&classifier.to_bytes())
        .unwrap()
        .with_workers(Workers {
            count: 3,
            pattern: Pattern::Dimbl,
        })
        .unwrap();
    assert_eq!(divided.classify(&sparse(&points[800..])).unwrap(), predictions);
}
