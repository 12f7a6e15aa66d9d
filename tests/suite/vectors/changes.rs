//! An index under a long run of changes, against a plain map from ids to vectors.

use std::collections::BTreeMap;

use nimbl::vectors::{Effort, Ids, Index, IndexOptions, Request, Vectors};
use nimbl_tests::generate::{pick, seeded};
use rand::RngExt;
use rand::seq::IteratorRandom;

use super::data::{DISTANCES, clouds, dense, listed, true_distance, under};
use crate::support::cases;

#[test]
fn any_run_of_additions_replacements_and_removals_equals_a_map() {
    for seed in cases(3) {
        let random = &mut seeded(seed);
        let distance = DISTANCES[seed as usize % 3];
        let points = clouds(seed, 9000, 8, 8);
        let named = |keys: &[i64]| match seed % 2 {
            0 => Ids::integers(keys.iter().copied()),
            _ => Ids::strings(keys.iter().map(i64::to_string)),
        };
        let index = Index::build(&Vectors::from_f32([], 8).unwrap(), &under(distance)).unwrap();
        let mut stored: BTreeMap<i64, &Vec<f64>> = BTreeMap::new();
        for step in 0..40 {
            // The first is large enough for later merges to run in the background.
            let count = if step == 0 {
                4500
            } else {
                pick(random, &[1, 2, 70, 200])
            };
            let keys = (-6000..6000).sample(random, count);
            let first = random.random_range(0..points.len() - count);
            index.add(&dense(&points[first..first + count]), &named(&keys)).unwrap();
            stored.extend(keys.into_iter().zip(&points[first..]));
            let count = pick(random, &[0, 1, 30]);
            let removed = stored.keys().copied().sample(random, count);
            index.remove(&named(&removed)).unwrap();
            stored.retain(|key, _| !removed.contains(key));
            if step % 16 == 15 {
                index.replace(Index::from_bytes(&index.to_bytes()).unwrap().model().as_ref().clone());
            }

            let query = &points[step..=step];
            let everything = Request::nearest(usize::MAX).with_effort(Effort::Exact);
            let all = listed(&index.find(&dense(query), &everything).unwrap()).concat();
            let found: BTreeMap<i64, f32> = all.iter().map(|(id, at)| (id.parse().unwrap(), *at)).collect();
            assert!(
                found.keys().eq(stored.keys()) && all.len() == stored.len(),
                "seed {seed}, step {step}"
            );
            for (at, point) in found.values().zip(stored.values()) {
                let truth = true_distance(point, &query[0], distance);
                assert!(
                    (f64::from(at.abs()) - truth.abs()).abs() < 1e-3,
                    "seed {seed}, step {step}"
                );
            }
            assert!(index.model().segment_sizes().len() < 8);
        }
    }
}

#[test]
fn a_large_merge_takes_effect_after_a_set_number_of_additions_however_fast_they_come() {
    let points = clouds(0, 5600, 8, 8);
    let sizes_after_each = |has_time: bool| {
        let index = Index::build(&dense(&points[..4800]), &IndexOptions::default()).unwrap();
        let add = |batch| {
            index.update(Some(&dense(batch)), &[]).unwrap();
            if has_time {
                // This waits for every merge, and changes nothing in the index itself.
                index.model().erased().unwrap();
            }
            index.model().segment_sizes()
        };
        Vec::from_iter(points[4800..].chunks(100).map(add))
    };
    let sizes = sizes_after_each(false);
    assert_eq!(
        sizes[2..5],
        [vec![4800, 200, 100], vec![4800, 200, 100, 100], vec![5100, 200]]
    );
    assert_eq!(sizes, sizes_after_each(true));
}

#[test]
fn a_segment_may_lose_all_its_vectors() {
    let points = clouds(2, 1001, 8, 8);
    let index = Index::build(&dense(&points[..1000]), &IndexOptions::default()).unwrap();
    let query = dense(&points[1000..]);
    index.update(Some(&query), &[]).unwrap();
    for (removed, left) in [(0..1000, 1), (1000..1001, 0)] {
        index.remove(&Ids::integers(removed)).unwrap();
        for effort in [Effort::Recall(0.9), Effort::Probes(1), Effort::Exact] {
            for request in [Request::nearest(3), Request::within(1.0)] {
                assert_eq!(
                    index.find(&query, &request.with_effort(effort)).unwrap().of(0).len(),
                    left
                );
            }
        }
    }
}

#[test]
fn saving_erases_a_removed_id_and_leaves_the_index_answering_as_the_file_does() {
    let points = clouds(1, 3050, 8, 8);
    let ids = Ids::strings((0..3000).map(|row| format!("patient-{row}-x")));
    let index = Index::build_with_ids(&dense(&points[..3000]), &ids, &IndexOptions::default()).unwrap();
    let holds = |bytes: &[u8]| bytes.windows(12).any(|window| window == b"patient-77-x");
    assert!(holds(&index.to_bytes()));
    index.remove(&Ids::strings(["patient-77-x"])).unwrap();
    let bytes = index.to_bytes();
    assert!(!holds(&bytes));
    let answers = |index: &Index| listed(&index.find(&dense(&points[3000..]), &Request::nearest(10)).unwrap());
    assert_eq!(answers(&Index::from_bytes(&bytes).unwrap()), answers(&index));
}
