//! Exact search equals brute force, approximate search keeps its word, and neither depends on how it is run.

use nimbl::system::Workload;
use nimbl::vectors::{Distance, Effort, Embedding, Id, Index, IndexOptions, Match, Search, VectorQueries, Vectors};
use nimbl::{Pattern, Workers};
use nimbl_engine::Instructions;
use nimbl_engine::vector::Scratch;
use nimbl_tests::generate::{pick, seeded};

use super::data::{DISTANCES, Points, Truth, clouds, dense, documents, map, sparse};
use crate::support::cases;

fn options(distance: Distance, embedding: Embedding) -> IndexOptions {
    IndexOptions {
        distance,
        embedding: Some(embedding),
        ..IndexOptions::default()
    }
}

/// Builds an index of all but the last 200 points, and checks exact and approximate search for those.
#[track_caller]
fn check(
    name: &str,
    points: &Points,
    options: &IndexOptions,
    vectors: fn(&[Vec<f64>]) -> Vectors,
    ks: &[usize],
) -> Index {
    let (stored, queries) = points.split_at(points.len() - 200);
    let index = Index::build(&vectors(stored), options).unwrap();
    let truth = Truth::new(stored, queries, options.distance);
    for &k in ks {
        assert_eq!(
            truth.recall(&index.search(&vectors(queries), Search::exact(k)).unwrap(), k),
            1.0,
            "{name}, k = {k}, {options:?}"
        );
        for wanted in [0.9, 0.99] {
            let recall = truth.recall(
                &index
                    .search(
                        &vectors(queries),
                        Search {
                            k,
                            effort: Effort::Recall(wanted),
                        },
                    )
                    .unwrap(),
                k,
            );
            // Two standard errors of so few queries.
            let allowance = 2.0 * (wanted * (1.0 - wanted) / 200.0).sqrt();
            assert!(
                recall >= wanted - allowance,
                "{name}: recall {recall} for {wanted} at k = {k}, {options:?}"
            );
        }
    }
    index
}

#[test]
fn every_distance_is_exact_when_asked_and_otherwise_reaches_the_recall() {
    for seed in cases(9) {
        let (dimensions, rank) = pick(&mut seeded(seed), &[(3, 3), (17, 17), (64, 40), (100, 8), (131, 20)]);
        let options = options(DISTANCES[seed as usize % 3], Embedding::Linear);
        check(
            &format!("seed {seed}"),
            &clouds(seed, 4200, dimensions, rank),
            &options,
            dense,
            &[1, 10, 130],
        );
    }
}

#[test]
fn the_spectral_embedding_takes_dense_and_sparse_rows() {
    for distance in [Distance::Euclidean, Distance::Cosine] {
        check(
            "dense",
            &clouds(1, 1100, 20, 6),
            &options(distance, Embedding::Spectral),
            dense,
            &[1, 10],
        );
        let mut points = documents(1, 900).0;
        points[5] = vec![0.0; 500];
        points[880] = vec![0.0; 500];
        let index = check(
            "sparse",
            &points,
            &IndexOptions {
                distance,
                ..IndexOptions::default()
            },
            sparse,
            &[10],
        );
        assert_eq!(index.model().embedding(), Embedding::Spectral);
    }
    check(
        "written out",
        &documents(2, 900).0,
        &IndexOptions {
            distance: Distance::DotProduct,
            ..IndexOptions::default()
        },
        sparse,
        &[5],
    );
}

#[test]
fn sparse_rows_are_found_through_their_columns_whatever_they_hold() {
    let plain = documents(3, 1000).0;
    let sets = [
        ("plain", plain.clone(), 60),
        (
            "a huge column",
            map(&plain, |_, axis, value| if axis == 7 { 1e9 } else { value }),
            800,
        ),
        ("copies", (0..1000).map(|row| plain[row % 150].clone()).collect(), 120),
        (
            "nothing shared",
            map(
                &plain,
                |row, axis, value| if (row < 800) == (axis < 250) { value } else { 0.0 },
            ),
            800,
        ),
    ];
    for (name, points, most) in &sets {
        let index = check(name, points, &IndexOptions::default(), sparse, &[1, 10]);
        let queries = VectorQueries {
            vectors: sparse(&points[800..]),
            search: Search::exact(5),
        };
        let scratch = &mut Scratch::default();
        let whole = index.model().answer(&queries, scratch).unwrap();
        assert!(
            scratch.counters.measured <= 200 * most,
            "{name}: {:?}",
            scratch.counters
        );
        let split = index
            .with_workers(Workers {
                count: 3,
                pattern: Pattern::Dimbl,
            })
            .unwrap();
        assert_eq!(split.submit(queries).wait().unwrap(), whole, "{name}");
    }
}

#[test]
fn sparse_rows_are_probed_only_where_that_is_the_faster() {
    for (points, probed) in [(documents(4, 1200).0, false), (clouds(4, 1200, 20, 4), true)] {
        let index = check("sparse", &points, &IndexOptions::default(), sparse, &[10]);
        assert_eq!(
            index.model().settings_for(Search::nearest(10)).unwrap().0.is_some(),
            probed
        );
    }
}

#[test]
fn awkward_vectors_work() {
    let plain = clouds(3, 2200, 48, 10);
    let sets = [
        ("three vectors", plain[..203].to_vec()),
        ("all equal", map(&plain, |_, _, _| 2.5)),
        (
            "all zero",
            map(&plain, |row, _, value| if row < 2000 { 0.0 } else { value }),
        ),
        (
            "duplicates",
            (0..2200)
                .map(|row| plain[if row < 2000 { row % 300 } else { row }].clone())
                .collect(),
        ),
        ("one dimension", plain.iter().map(|point| vec![point[0]]).collect()),
        (
            "huge outliers",
            map(
                &plain,
                |row, _, value| if row % 1050 == 7 { value * 1e12 } else { value },
            ),
        ),
        ("a large offset", map(&plain, |_, _, value| value + 1e5)),
        (
            "unequal columns",
            map(&plain, |_, axis, value| {
                value * if axis == 3 { 1e4 } else { 0.1f64.powi(axis as i32 % 4) }
            }),
        ),
        ("tiny numbers", map(&plain, |_, _, value| value * 1e-28)),
        (
            "queries far outside",
            map(&plain, |row, _, value| value * if row < 2190 { 1e-9 } else { 1e13 }),
        ),
        (
            "bytes",
            map(&plain, |_, _, value| (value * 9.0 + 128.0).round().clamp(0.0, 255.0)),
        ),
        (
            "bytes and other queries",
            map(&plain, |row, _, value| {
                (value + 20.0).round().max(0.0) + if row < 2000 { 0.0 } else { 0.25 }
            }),
        ),
    ];
    for (name, points) in &sets {
        check(
            name,
            points,
            &options(Distance::Euclidean, Embedding::Linear),
            dense,
            &[1, 10],
        );
        let fewer = points[points.len().saturating_sub(750)..].to_vec();
        check(
            name,
            &fewer,
            &options(Distance::Euclidean, Embedding::Spectral),
            dense,
            &[5],
        );
        if *name != "tiny numbers" {
            check(
                name,
                &fewer,
                &options(Distance::DotProduct, Embedding::Linear),
                dense,
                &[5],
            );
        }
    }
}

#[test]
fn doubles_keep_their_precision_under_a_large_offset() {
    let points: Points = clouds(4, 1200, 8, 8)
        .iter()
        .map(|point| point.iter().map(|value| value + 1e9).collect())
        .collect();
    check(
        "doubles",
        &points,
        &IndexOptions::default(),
        |points| Vectors::from_f64(points.concat(), 8).unwrap(),
        &[10],
    );
}

#[test]
fn ties_are_broken_by_id() {
    let grid: Points = (0..3000)
        .map(|row| vec![f64::from(row % 7), f64::from(row % 11)])
        .collect();
    for embedding in [Embedding::Linear, Embedding::Spectral] {
        let index = Index::build(&dense(&grid), &options(Distance::Euclidean, embedding)).unwrap();
        let mut expected: Vec<_> = grid
            .iter()
            .zip(0..)
            .map(|(point, id)| Match::new(id, ((point[0] - 3.0).powi(2) + (point[1] - 4.0).powi(2)).sqrt() as f32))
            .collect();
        expected.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        assert_eq!(
            index.search_one(&[3.0, 4.0], Search::exact(100)).unwrap(),
            expected[..100]
        );
        assert_eq!(index.search_one(&[3.0, 4.0], Search::nearest(9999)).unwrap(), expected);
    }
}

#[test]
fn answers_do_not_depend_on_batch_workers_pattern_instructions_or_a_reload() {
    let plain = clouds(5, 3300, 100, 8);
    let bytes = map(&plain, |row, axis, value| {
        (value * 5.0 + 128.0).round().clamp(0.0, 255.0) + if (row, axis) == (3290, 0) { 0.5 } else { 0.0 }
    });
    let repeated = (0..3300).map(|row| plain[row % 40].clone()).collect();
    let linear = DISTANCES.map(|distance| options(distance, Embedding::Linear));
    let spectral = options(Distance::Euclidean, Embedding::Spectral);
    for (points, options) in [
        (&plain, &linear[1]),
        (&plain, &linear[2]),
        (&bytes, &linear[0]),
        (&repeated, &linear[0]),
        (&plain[2300..].to_vec(), &spectral),
    ] {
        let (stored, queries) = points.split_at(points.len() - 300);
        let index = Index::build(&dense(stored), options).unwrap();
        let queries = dense(queries);
        let reloaded = Index::from_bytes(&index.to_bytes()).unwrap();
        for search in [
            Search::nearest(10),
            Search::exact(3),
            Search {
                k: 400,
                effort: Effort::Probes(1),
            },
        ] {
            let expected = index.search(&queries, search).unwrap();
            for instructions in Instructions::available() {
                let index = Index::from(reloaded.model().with_instructions(instructions).unwrap());
                assert!(
                    index.search(&queries, search).unwrap() == expected,
                    "{instructions}, {search:?}, {options:?}"
                );
            }
            for (pattern, count) in [(Pattern::Mumbl, 3), (Pattern::Dimbl, 2), (Pattern::Dimbl, 5)] {
                let index = reloaded.with_workers(Workers { count, pattern }).unwrap();
                assert!(
                    index.search(&queries, search).unwrap() == expected,
                    "{pattern} with {count}, {search:?}, {options:?}"
                );
            }
            for query in (0..300).step_by(13) {
                assert_eq!(
                    reloaded.search(&queries.slice(query..query + 1), search).unwrap(),
                    expected[query..=query]
                );
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    for (len, embedding) in [(5000, Embedding::Linear), (800, Embedding::Spectral)] {
        let vectors = dense(&clouds(6, len, 70, 8));
        let build = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                Index::build(
                    &vectors,
                    &IndexOptions {
                        seed,
                        ..options(Distance::Euclidean, embedding)
                    },
                )
                .unwrap()
                .to_bytes()
            })
        };
        assert!(build(1, 1) == build(3, 1) && build(2, 1) != build(2, 2));
    }
}

#[test]
fn buckets_are_bounded_and_most_rows_are_never_looked_at() {
    let points = clouds(7, 20_200, 96, 8);
    let index = Index::build(
        &dense(&points[..20_000]),
        &IndexOptions {
            bucket_limit: Some(150),
            ..IndexOptions::default()
        },
    )
    .unwrap();
    let index = index.model();
    let mut ids: Vec<i64> = (0..index.buckets())
        .flat_map(|bucket| index.bucket(bucket))
        .filter_map(Id::integer)
        .collect();
    ids.sort_unstable();
    assert!(
        ids == (0..20_000).collect::<Vec<_>>()
            && (0..index.buckets()).all(|bucket| (1..=150).contains(&index.bucket(bucket).len()))
    );
    assert_eq!(index.embedded_dimensions(), 32);
    for (search, most_scanned, most_measured) in [(Search::nearest(10), 2000, 30), (Search::exact(10), 10_000, 150)] {
        let mut scratch = Scratch::default();
        index
            .answer(
                &VectorQueries {
                    vectors: dense(&points[20_000..]),
                    search,
                },
                &mut scratch,
            )
            .unwrap();
        assert!(
            scratch.counters.scanned / 200 < most_scanned && scratch.counters.measured / 200 < most_measured,
            "{:?}",
            scratch.counters
        );
    }
}

#[test]
fn a_stored_row_is_embedded_where_it_was_when_it_is_queried() {
    let vectors = dense(&clouds(8, 400, 10, 5));
    let index = Index::build(
        &vectors,
        &IndexOptions {
            bucket_limit: Some(1),
            ..options(Distance::Euclidean, Embedding::Spectral)
        },
    )
    .unwrap();
    // Each bucket's centre is then its one row's own coordinates.
    let buckets = index
        .model()
        .nearest_buckets(&vectors, 1, &mut Scratch::default())
        .unwrap();
    assert!((0..400).all(|row| index.model().bucket(buckets[row][0] as usize) == [Id::Integer(row as i64)]));
}

#[test]
fn bad_vectors_are_named() {
    let points = clouds(9, 600, 4, 4);
    for embedding in [Embedding::Linear, Embedding::Spectral] {
        let options = options(Distance::Euclidean, embedding);
        let index = Index::build(&dense(&points), &options).unwrap();
        for bad in [f64::NAN, f64::NEG_INFINITY, 1e17] {
            let spoilt = dense(&map(
                &points,
                |row, axis, value| if (row, axis) == (555, 2) { bad } else { value },
            ));
            let searches =
                [Search::nearest(1), Search::exact(1)].map(|search| index.search(&spoilt, search).unwrap_err());
            for error in searches.into_iter().chain(Index::build(&spoilt, &options).err()) {
                assert!(
                    error.to_string().starts_with("row 556 holds") && error.to_string().contains("dimension 3"),
                    "{error}"
                );
            }
        }
        assert!(
            index
                .search_one(&[1.0; 5], Search::nearest(1))
                .unwrap_err()
                .to_string()
                .contains("has 5 dimensions, but 4 are needed")
        );
        assert!(index.search_one(&[1.0; 4], Search::nearest(0)).is_err());
        assert!(
            index
                .search_one(
                    &[1.0; 4],
                    Search {
                        k: 1,
                        effort: Effort::Recall(95.0)
                    }
                )
                .is_err()
        );
    }
    assert!(
        Vectors::collect([vec![1.0], vec![1.0, 2.0]])
            .unwrap_err()
            .to_string()
            .starts_with("row 2 has 2 dimensions")
    );
}

#[test]
fn borrowed_queries_are_let_go_before_the_answer_comes() {
    struct Borrowed(std::sync::Arc<[f32]>);
    impl AsRef<[f32]> for Borrowed {
        fn as_ref(&self) -> &[f32] {
            &self.0
        }
    }
    let values: std::sync::Arc<[f32]> = (0..400).map(|value| value as f32).collect();
    let index = Index::build(
        &Vectors::from_f32(values.to_vec(), 2).unwrap(),
        &IndexOptions::default(),
    )
    .unwrap();
    for pattern in [Pattern::Mumbl, Pattern::Dimbl] {
        let index = index.with_workers(Workers { count: 2, pattern }).unwrap();
        for _ in 0..200 {
            let vectors = Vectors::from_f32(Borrowed(values.clone()), 2).unwrap();
            index
                .submit(VectorQueries {
                    vectors,
                    search: Search::nearest(1),
                })
                .wait()
                .unwrap();
            assert_eq!(std::sync::Arc::strong_count(&values), 1);
        }
    }
}
