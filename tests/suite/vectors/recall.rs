//! The recall holds for queries that are harder than the stored vectors, and no answer depends on how a call is run.

use nimbl::files::{Input, VectorOptions};
use nimbl::system::{Ask, Shutdown, Workload};
use nimbl::vectors::{
    Distance, Effort, Embedding, Ids, Index, IndexOptions, Match, Recall, Request, Search, VectorQueries, Vectors,
};
use nimbl::{Instructions, Pattern, Workers};
use nimbl_engine::vector::Scratch;

use super::data::{DISTANCES, Points, clouds, dense, gaussian, listed, map, sparse, under};
use super::runner::floats;
use crate::support::Folder;

const DIMENSIONS: usize = 24;

/// Groups of points that lie close together.
fn near_copies(len: usize, copies: usize) -> Points {
    let originals = gaussian(0, len / copies, DIMENSIONS);
    map(&gaussian(1, len, DIMENSIONS), |row, axis, noise| {
        originals[row / copies][axis] + 0.1 * noise
    })
}

fn fresh(len: usize) -> Vectors {
    dense(&gaussian(2, len, DIMENSIONS))
}

/// The share of the exact search's ids that is found, in calls of so many queries.
fn delivered(index: &Index, queries: &Vectors, k: usize, at_once: usize) -> f64 {
    let call = |first| {
        index
            .search(&queries.slice(first..first + at_once), Search::nearest(k))
            .unwrap()
    };
    let found = (0..queries.len()).step_by(at_once).flat_map(call);
    let exact = index.search(queries, Search::exact(k)).unwrap();
    let shared = |(found, exact): (Vec<Match>, &Vec<Match>)| found.iter().filter(|one| exact.contains(one)).count();
    found.zip(&exact).map(shared).sum::<usize>() as f64 / (k * queries.len()) as f64
}

#[track_caller]
fn check(name: &str, index: &Index, queries: &Vectors) {
    for (k, at_once, least) in [
        (1, 1000, 0.935),
        (10, 1000, 0.935),
        (100, 1000, 0.935),
        (1, 500, 0.9),
        (10, 500, 0.93),
    ] {
        let recall = delivered(index, queries, k, at_once);
        assert!(recall >= least, "{name}: {recall} at k = {k} in calls of {at_once}");
    }
}

#[test]
fn near_duplicates_flatter_no_distance() {
    for (copies, distance) in [2, 40, 7].into_iter().zip(DISTANCES) {
        let index = Index::build(&dense(&near_copies(8400, copies)), &under(distance)).unwrap();
        check(&format!("{copies} copies"), &index, &fresh(1000));
        // All that is no use if it comes from scanning everything.
        let scratch = &mut Scratch::default();
        let queries = VectorQueries {
            vectors: fresh(100),
            search: Search::nearest(10),
        };
        index.model().answer(&queries, scratch).unwrap();
        assert!(scratch.counters.scanned < 100 * 7000, "{:?}", scratch.counters);
    }
}

#[test]
fn separate_clusters_flatter_neither_a_query_between_them_nor_a_filter_that_hides_the_near_ones() {
    let centres = gaussian(0, 150, DIMENSIONS);
    let points = map(&gaussian(1, 12_000, DIMENSIONS), |row, axis, noise| {
        3.0 * centres[row % 150][axis] + noise
    });
    let between = map(&gaussian(2, 1000, DIMENSIONS), |row, _, value| {
        value * (1 + row % 3) as f64
    });
    for distance in DISTANCES {
        let index = Index::build(&dense(&points), &under(distance)).unwrap();
        check("between", &index, &dense(&between));

        let own = dense(&Vec::from_iter(points.iter().step_by(150).cloned()));
        let by_distance = index.search(&own.slice(0..1), Search::exact(12_000)).unwrap().concat();
        let far = Ids::integers(by_distance[6000..].iter().map(|found| found.id.into()));
        let request = Request::nearest(10).allowing(&index.filter(far).unwrap());
        let [found, exact] = [request.effort, Effort::Exact]
            .map(|effort| listed(&index.find(&own, &request.clone().with_effort(effort)).unwrap()));
        let shared = found
            .iter()
            .zip(&exact)
            .flat_map(|(found, exact)| found.iter().filter(|one| exact.contains(one)));
        assert!(shared.count() as f64 >= 0.93 * 800.0, "{distance}");
    }
}

#[test]
fn it_holds_for_sparse_rows_and_the_spectral_embedding() {
    let points = clouds(0, 2500, 20, 4);
    let twins = map(&gaussian(1, 3000, 20), |row, axis, noise| {
        points[row / 2][axis] + 0.02 * noise
    });
    let options = IndexOptions {
        embedding: Some(Embedding::Spectral),
        ..IndexOptions::default()
    };
    for form in [dense, sparse] {
        check(
            "spectral",
            &Index::build(&form(&twins), &options).unwrap(),
            &form(&points[1500..]),
        );
    }
}

#[test]
fn it_holds_after_longer_vectors_are_added_and_after_the_longest_are_removed() {
    let options = under(Distance::DotProduct);
    let index = Index::build(&dense(&gaussian(0, 12_000, DIMENSIONS)), &options).unwrap();
    let growing = map(&gaussian(1, 700, DIMENSIONS), |row, _, value| {
        value + (value + 1.0) * row as f64 / 350.0
    });
    index.update(Some(&dense(&growing)), &[]).unwrap();
    assert_eq!(index.model().segment_sizes(), [12_000, 700]);
    check("added", &index, &fresh(1000));

    let lengths = gaussian(3, 12_000, 1);
    let points = map(&gaussian(0, 12_000, DIMENSIONS), |row, _, value| {
        value * lengths[row][0].exp()
    });
    let index = Index::build(&dense(&points), &options).unwrap();
    let longest = (0..12_000).filter(|&row| lengths[row as usize][0] > 1.95);
    index.remove(&Ids::integers(longest)).unwrap();
    check("removed", &index, &fresh(1000));
    check("erased", &Index::from_bytes(&index.to_bytes()).unwrap(), &fresh(1000));
}

/// Points near a subspace, and queries that lie mostly outside it, where the projection is blind.
fn blind_spot() -> (Index, Vectors) {
    let points = map(&gaussian(4, 6000, 64), |_, axis, value| {
        value * if axis < 10 { 1.0 } else { 0.05 }
    });
    let queries = map(&gaussian(5, 1000, 64), |_, axis, value| {
        value * if axis < 10 { 1.0 } else { 6.0 }
    });
    (
        Index::build(&dense(&points), &IndexOptions::default()).unwrap(),
        dense(&queries),
    )
}

#[test]
fn example_queries_make_small_calls_hold_and_outlast_a_rebuild() {
    let (index, queries) = blind_spot();
    let others = queries.slice(500..1000);
    assert!(delivered(&index, &others, 10, 500) < 0.9);
    assert!(delivered(&index, &queries, 10, 1000) >= 0.935);
    index.calibrate(&queries.slice(0..500)).unwrap();
    let reloaded = Index::from_bytes(&index.to_bytes()).unwrap();
    assert_eq!(reloaded.model().example_queries(), Some(500));
    for index in [reloaded, index.model().rebuilt().unwrap().into()] {
        assert!(delivered(&index, &others, 10, 500) >= 0.935);
    }
}

#[test]
fn a_call_says_what_it_measured() {
    let index = Index::build(&dense(&near_copies(6000, 2)), &IndexOptions::default()).unwrap();
    let recall_of = |queries, effort| {
        index
            .find(&fresh(queries), &Request::nearest(10).with_effort(effort))
            .unwrap()
            .recall()
    };
    let Recall::Measured { recall, queries } = recall_of(1000, Effort::Recall(0.95)) else {
        panic!("nothing was measured")
    };
    assert!(recall >= 0.945 && (recall - delivered(&index, &fresh(1000), 10, 1000)).abs() < 0.02 && queries >= 100);
    assert_eq!(recall_of(999, Effort::Recall(0.95)), Recall::Unmeasured);
    assert_eq!(recall_of(1000, Effort::Probes(2)), Recall::Unmeasured);
    assert_eq!(recall_of(1000, Effort::Recall(1.0)), Recall::Exact);
    assert_eq!(recall_of(1, Effort::Exact), Recall::Exact);
}

#[test]
fn a_measured_call_is_the_same_by_any_route_and_beside_any_traffic() {
    let index = Index::build(&dense(&near_copies(6000, 2)), &IndexOptions::default()).unwrap();
    let queries = VectorQueries {
        vectors: fresh(1200),
        search: Search::nearest(10),
    };
    let expected = index.answer(queries.clone()).unwrap();
    assert!(
        index.model().answer(&queries, &mut Scratch::default()).unwrap() != expected,
        "nothing was settled"
    );
    for instructions in Instructions::available() {
        let index = Index::from(index.model().with_instructions(instructions).unwrap());
        assert!(index.answer(queries.clone()).unwrap() == expected, "{instructions}");
    }
    let found = index.find(&queries.vectors, &queries.search.into()).unwrap();
    assert!(
        found
            .iter()
            .flatten()
            .map(|one| one.distance)
            .eq(expected.iter().flatten().map(|one| one.distance))
    );
    for (pattern, count) in [(Pattern::Mumbl, 3), (Pattern::Dimbl, 3)] {
        let index = index.with_workers(Workers { count, pattern }).unwrap();
        let address = index.address().unwrap();
        let other = index.submit(VectorQueries {
            vectors: dense(&near_copies(1000, 2)),
            search: Search::nearest(5),
        });
        // Even a shutdown lets the trials of a request run.
        let asked = address.send(Ask(queries.clone()));
        let system = actix::System::new();
        system.block_on(address.send(Shutdown)).unwrap();
        assert!(system.block_on(asked).unwrap().unwrap() == expected, "{pattern}");
        assert_eq!(other.wait().unwrap().len(), 1000);
    }
}

#[test]
fn a_bad_query_is_named_by_its_row_even_if_it_is_sampled() {
    let index = Index::build(&dense(&near_copies(2000, 2)), &IndexOptions::default()).unwrap();
    let queries = map(&gaussian(2, 1000, DIMENSIONS), |row, _, value| {
        if row >= 990 { f64::NAN } else { value }
    });
    let error = index.search(&dense(&queries), Search::nearest(1)).unwrap_err();
    assert!(error.to_string().starts_with("row 991 holds NaN"), "{error}");
}

/// Gives its bytes a few at a time, as a slow writer would.
struct Trickle(std::io::Cursor<Vec<u8>>, usize);

impl std::io::Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn a_file_is_one_call_and_a_pipe_is_sampled_by_its_rows() {
    let (index, queries) = blind_spot();
    let points: Points = (0..1100).map(|row| queries.coordinates(row % 1000)).collect();
    let line = |point: &Vec<f64>| Vec::from_iter(point.iter().map(f64::to_string)).join(" ") + "\n";
    let text: String = points.iter().map(line).collect();
    let request = Request::nearest(10);
    let search = |input| {
        let batches = index
            .search_file(input, &VectorOptions::default(), request.clone())
            .unwrap();
        Vec::from_iter(batches.flat_map(|batch| listed(&batch.unwrap().1)))
    };
    let in_memory = |rows: usize, request: &Request| listed(&index.find(&dense(&points[..rows]), request).unwrap());

    let folder = Folder::new();
    folder.write("text", &text).write("array", floats(&points));
    for name in ["text", "array"] {
        assert!(
            search(Input::open(folder.path(name)).unwrap()) == in_memory(1100, &request),
            "{name}"
        );
    }
    let piped = |piece| {
        search(Input::new(
            "pipe",
            Trickle(std::io::Cursor::new(text.clone().into_bytes()), piece),
        ))
    };
    let answers = piped(3000);
    assert!(answers == piped(usize::MAX) && answers[..200] == in_memory(200, &request));
    let exact = in_memory(1100, &request.clone().with_effort(Effort::Exact));
    let found = (200..1100).map(|row| answers[row].iter().filter(|one| exact[row].contains(one)).count());
    assert!(found.sum::<usize>() as f64 >= 0.935 * 9000.0);
}

#[test]
fn a_row_from_a_pipe_is_answered_before_the_next_comes() {
    use std::io::Write;

    let index = Index::build(&dense(&gaussian(0, 1000, 3)), &IndexOptions::default()).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    let input = Input::new("pipe", reader);
    std::thread::spawn(move || {
        for batch in index
            .search_file(input, &VectorOptions::default(), Request::nearest(2))
            .unwrap()
        {
            sender.send(batch.unwrap().1.len()).unwrap();
        }
    });
    // That is past the first checkpoint. The time limit only keeps a failure from hanging.
    for row in 0..210 {
        writer.write_all(format!("{row}.5,2,3\n").as_bytes()).unwrap();
        assert_eq!(
            receiver.recv_timeout(std::time::Duration::from_secs(60)),
            Ok(1),
            "row {row}"
        );
    }
}

#[test]
fn the_runner_calibrates_and_says_what_it_measured() {
    let folder = Folder::new();
    folder.write("base", floats(&near_copies(3000, 2)));
    folder.write("many", floats(&gaussian(2, 1000, DIMENSIONS)));
    folder.write("few", floats(&gaussian(3, 300, DIMENSIONS)));
    folder.run("index base --calibrate few -o index");
    assert!(folder.run("info index").0.contains("on 300 example queries"));
    folder.run("update index --calibrate many");
    assert!(folder.run("info index").0.contains("on 1,000 example queries"));
    assert!(
        folder
            .run("search index many --recall 0.8")
            .1
            .contains("measured a recall of 0.")
    );
    assert!(
        folder
            .run("search index few --recall 0.8")
            .1
            .contains("too few to measure")
    );
    folder
        .write("narrow", "1 2\n")
        .refuses("update index --calibrate narrow", "narrow");
}
