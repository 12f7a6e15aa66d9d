//! Filters and radii, against brute force.

use nimbl::vectors::{Answers, Distance, Effort, Embedding, Filter, Ids, Index, IndexOptions, Match, Request, Vectors};
use nimbl::{Instructions, Pattern, Workers};
use nimbl_tests::generate::seeded;
use rand::RngExt;

use super::data::{DISTANCES, Points, Truth, clouds, dense, documents, listed, sparse, true_distance, under};
use crate::support::Folder;

/// An index of each kind, with its points, its queries and the form in which it takes them.
fn scenes() -> impl Iterator<Item = (Index, Points, Points, Vectors)> {
    let spectral = IndexOptions {
        embedding: Some(Embedding::Spectral),
        ..IndexOptions::default()
    };
    let linear = DISTANCES.map(|distance| {
        (
            clouds(1, 6300, 40, 8),
            under(distance),
            dense as fn(&[Vec<f64>]) -> Vectors,
        )
    });
    let others = [
        (clouds(2, 1500, 12, 4), spectral, dense as fn(&[Vec<f64>]) -> Vectors),
        (documents(3, 1000).0, under(Distance::Cosine), sparse),
    ];
    linear.into_iter().chain(others).map(|(mut points, options, form)| {
        let queries = points.split_off(points.len() - 300);
        let (first, later) = points.split_at(points.len() - 30);
        let index = Index::build(&form(first), &options).unwrap();
        index.update(Some(&form(later)), &[]).unwrap();
        let vectors = form(&queries);
        (index, points, queries, vectors)
    })
}

/// The matches, with each id replaced by its rank among the allowed ones.
fn among(answers: &Answers, allowed: &[i64]) -> Vec<Vec<Match>> {
    let ranked = |found: Match<nimbl::vectors::Id<'_>>| {
        let rank = allowed
            .binary_search(&found.id.integer().unwrap())
            .expect("only allowed ids");
        Match::new(rank as u32, found.distance)
    };
    answers.iter().map(|matches| matches.map(ranked).collect()).collect()
}

#[test]
fn a_filter_returns_the_nearest_of_what_it_allows() {
    for (index, points, queries, vectors) in scenes() {
        let distance = index.model().options().distance;
        let random = &mut seeded(0);
        let all = 0..points.len() as i64;
        let mut filters = [0.005, 0.1, 0.6, 0.9]
            .map(|share| Vec::from_iter(all.clone().filter(|_| random.random_bool(share))))
            .to_vec();
        let to_first = |id: &i64| true_distance(&points[*id as usize], &queries[0], distance);
        let mut far = Vec::from_iter(all.clone());
        far.sort_by(|a, b| to_first(a).total_cmp(&to_first(b)));
        filters.push(far.split_off(points.len() / 2));
        for mut allowed in filters {
            let request = Request::nearest(10).allowing(&index.filter(Ids::integers(allowed.clone())).unwrap());
            allowed.sort_unstable();
            let kept: Points = allowed.iter().map(|&id| points[id as usize].clone()).collect();
            let truth = Truth::new(&kept, &queries[..100], distance);
            for (effort, least) in [
                (Effort::Exact, 1.0),
                (Effort::Recall(0.95), 0.93),
                (Effort::Probes(1), 0.0),
            ] {
                let answers = index
                    .find(&vectors.slice(0..100), &request.clone().with_effort(effort))
                    .unwrap();
                let recall = truth.recall(&among(&answers, &allowed), 10);
                assert!(
                    recall >= least,
                    "{recall}, {effort:?}, {} allowed, {index:?}",
                    allowed.len()
                );
            }
        }
    }
}

#[test]
fn a_filtered_answer_does_not_depend_on_preparation_batch_pattern_or_instructions() {
    for (index, points, _, vectors) in scenes() {
        for every in [2, 3, 40] {
            let ids = Ids::integers(
                (0..points.len() as i64)
                    .rev()
                    .filter(|id| (id % every == 0) != (every == 3)),
            );
            let prepared = Request::nearest(10).allowing(&index.filter(ids.clone()).unwrap());
            let expected = listed(&index.find(&vectors, &prepared).unwrap());
            let unprepared = Request::nearest(10).allowing(&Filter::new(ids));
            for query in (0..300).step_by(17) {
                let alone = index.find(&vectors.slice(query..query + 1), &unprepared).unwrap();
                assert_eq!(listed(&alone), expected[query..=query]);
            }
            let workers = Workers {
                count: 3,
                pattern: Pattern::Dimbl,
            };
            let portable = Index::from(index.model().with_instructions(Instructions::Portable).unwrap());
            for other in [index.with_workers(workers).unwrap(), portable] {
                assert!(
                    listed(&other.find(&vectors.slice(0..70), &unprepared).unwrap()) == expected[..70],
                    "{index:?}"
                );
            }
        }
    }
}

#[test]
fn a_filter_passes_over_unknown_ids_and_follows_updates() {
    let line = |at: &[f32]| Vectors::collect(at.iter().map(|&at| [at])).unwrap();
    let index = Index::build(&line(&[0.0, 1.0, 2.0, 3.0]), &IndexOptions::default()).unwrap();
    let nearest = |filter: &Filter| {
        let answers = index
            .find(&line(&[0.0]), &Request::nearest(9).allowing(filter))
            .unwrap();
        Vec::from_iter(answers.of(0).filter_map(|found| found.id.integer()))
    };
    let filter = index
        .filter(Ids::integers([3, 1, 3, 4, -7, i64::MIN, i64::MAX]))
        .unwrap();
    assert_eq!(nearest(&filter), [1, 3]);
    index.update(None, &[1]).unwrap();
    assert_eq!(nearest(&filter), [3]);
    index.update(Some(&line(&[0.5, 0.1])), &[]).unwrap();
    assert_eq!(nearest(&filter), [4, 3]);
    assert!(nearest(&Filter::new(Ids::default())).is_empty());
    assert!(
        index
            .filter(Ids::strings(["1"]))
            .unwrap_err()
            .to_string()
            .contains("give integers")
    );
}

#[test]
fn a_radius_takes_in_what_lies_within_it() {
    for (index, points, queries, vectors) in scenes() {
        let distance = index.model().options().distance;
        let sign = if distance == Distance::DotProduct { -1.0 } else { 1.0 };
        let allowed = Vec::from_iter((0..points.len() as i64).filter(|id| id % 3 > 0));
        let filter = index.filter(Ids::integers(allowed.clone())).unwrap();
        let vectors = vectors.slice(0..60);
        for rank in [1, 20, 400] {
            // A distance that was returned is itself within the radius.
            let nearest = index.find(
                &vectors,
                &Request::nearest(rank).with_effort(Effort::Exact).allowing(&filter),
            );
            let nearest = listed(&nearest.unwrap()).swap_remove(0);
            let radius = f64::from(nearest[rank - 1].1);
            let request = Request::within(radius).allowing(&filter);
            let exact = listed(
                &index
                    .find(&vectors, &request.clone().with_effort(Effort::Exact))
                    .unwrap(),
            );
            assert_eq!(exact[0][..rank], nearest);
            for (matches, query) in exact.iter().zip(&queries) {
                let within = |margin: f64| {
                    let limit = sign * radius + margin * radius.abs();
                    allowed
                        .iter()
                        .filter(|&&id| true_distance(&points[id as usize], query, distance) <= limit)
                        .count()
                };
                assert!((within(-1e-4)..=within(1e-4)).contains(&matches.len()), "{index:?}");
                assert!(matches.is_sorted_by_key(|found| sign * f64::from(found.1)));
            }
            let rough = listed(&index.find(&vectors, &request).unwrap());
            assert!(
                rough
                    .iter()
                    .zip(&exact)
                    .all(|(some, all)| some.len() > 50 || some.iter().all(|one| all.contains(one)))
            );
            assert!(
                rough.concat().len() as f64 >= 0.93 * exact.concat().len() as f64,
                "{rank}, {index:?}"
            );
        }
    }
}

#[test]
fn a_large_call_by_radius_is_measured_and_alike_under_any_pattern() {
    let points = clouds(5, 6000, 16, 16);
    let index = Index::build(&dense(&points[..5000]), &IndexOptions::default()).unwrap();
    let (queries, request) = (dense(&points[5000..]), Request::within(13.0));
    let answers = index.find(&queries, &request).unwrap();
    assert!(
        matches!(answers.recall(), nimbl::vectors::Recall::Measured { .. }),
        "{:?}",
        answers.recall()
    );
    let workers = Workers {
        count: 3,
        pattern: Pattern::Dimbl,
    };
    assert!(listed(&index.with_workers(workers).unwrap().find(&queries, &request).unwrap()) == listed(&answers));
}

#[test]
fn a_radius_may_be_any_distance_and_nothing_else() {
    let zeros = |len| Vectors::from_f32(vec![0.0; len], 1).unwrap();
    let index = Index::build(&zeros(400), &IndexOptions::default()).unwrap();
    for (radius, problem) in [(-1.0, "0 or more"), (f64::NAN, "not a number")] {
        assert!(
            index
                .find(&zeros(1), &Request::within(radius))
                .unwrap_err()
                .to_string()
                .contains(problem)
        );
    }
    assert_eq!(index.find(&zeros(1), &Request::within(0.0)).unwrap().of(0).len(), 400);
    assert_eq!(
        index
            .find(&zeros(1), &Request::within(f64::INFINITY))
            .unwrap()
            .of(0)
            .len(),
        400
    );
}

#[test]
fn the_runner_takes_a_radius_and_a_list_of_ids() {
    let folder = Folder::new();
    folder
        .write("base", "0 0\n1 0\n2 0\n3 0\n")
        .write("queries", "0 0\n9 9\n3 0\n")
        .write("odd", "3\n1\n");
    folder.run("index base -o index");
    assert_eq!(
        folder.run("search index queries --radius 1 --distances far").0,
        "0 1\n\n3 2\n"
    );
    assert_eq!(folder.read("far"), "0 1\n\n0 1\n");
    assert_eq!(folder.run("search index queries --allow odd").0, "1 3\n3 1\n3 1\n");
    assert_eq!(folder.run("search index queries --allow odd --radius 1").0, "1\n\n3\n");
    assert_eq!(
        folder.write("none", "").run("search index queries --allow none").0,
        "\n\n\n"
    );
    folder.refuses("search index queries --radius 1 -o ids.npy", "write to a .txt file");
    folder.refuses("search index queries --radius 1 -k 2", "cannot be used with");
    folder.refuses("search index queries --allow odd -o odd", "odd");
    assert_eq!(folder.read("odd"), "3\n1\n");
}
