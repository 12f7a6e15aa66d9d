//! The caller's own ids, in the library and in files.

use nimbl::vectors::{Distance, Effort, Ids, Index, IndexOptions, Request, Search, Vectors};

use super::data::{clouds, dense, documents, listed, map, sparse, under};
use crate::support::Folder;

fn line(at: &[f32]) -> Vectors {
    Vectors::from_f32(at.to_vec(), 1).unwrap()
}

fn nearest(index: &Index) -> Vec<String> {
    let answers = index
        .find(&line(&[0.0]), &Request::nearest(99).with_effort(Effort::Exact))
        .unwrap();
    listed(&answers).concat().into_iter().map(|(id, _)| id).collect()
}

#[test]
fn ties_are_broken_by_own_id_across_segments() {
    let ids = Ids::integers((0..40).map(|id| i64::MAX - id).chain([i64::MIN, 5]));
    let index = Index::build_with_ids(&line(&[1.0; 42]), &ids, &IndexOptions::default()).unwrap();
    index.add(&line(&[-1.0]), &Ids::integers([-3])).unwrap();
    assert_eq!(index.model().segment_sizes(), [42, 1]);
    assert_eq!(
        nearest(&index)[..4],
        [i64::MIN, -3, 5, i64::MAX - 39].map(|id| id.to_string())
    );
}

#[test]
fn ids_that_do_not_fit_are_refused_and_change_nothing() {
    let index = Index::build_with_ids(&line(&[1.0, 2.0]), &Ids::strings(["a", "b"]), &IndexOptions::default()).unwrap();
    let two = line(&[3.0, 4.0]);
    let errors = [
        (index.add(&two, &Ids::strings(["a"])), "give one for each row"),
        (
            index.add(&two, &Ids::strings(["c", "c"])),
            "rows 1 and 2 both have the id c",
        ),
        (index.add(&two, &Ids::strings(["a", ""])), "row 2 is empty"),
        (
            index.add(&two, &Ids::strings(["a", &"x".repeat(5000)])),
            "the limit is 4096",
        ),
        (index.add(&two, &Ids::integers([1, 2])), "give strings"),
        (
            index.add(&line(&[1.0, f32::NAN]), &Ids::strings(["z", "a"])),
            "row 2 holds NaN",
        ),
        (index.update(Some(&two), &[]).map(drop), "give one for each new vector"),
        (index.remove(&Ids::strings(["a", "c"])), "no vector with id c"),
        (index.get(&Ids::strings(["c"])).map(drop), "no vector with id c"),
        (
            index.search(&two, Search::nearest(1)).map(drop),
            "search it with `find`",
        ),
    ];
    for (outcome, expected) in errors {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(nearest(&index), ["a", "b"]);
}

#[test]
fn a_numbered_vector_can_be_replaced_and_the_numbering_goes_on() {
    let index = Index::build(&line(&[1.0, 2.0, 3.0]), &IndexOptions::default()).unwrap();
    index.add(&line(&[9.0]), &Ids::integers([0])).unwrap();
    assert_eq!(index.update(Some(&line(&[4.0])), &[]).unwrap(), 3..4);
    assert_eq!(nearest(&index), ["1", "2", "3", "0"]);
    assert_eq!(index.search_one(&[9.0], Search::nearest(1)).unwrap()[0].id, 0);
}

#[test]
fn an_index_may_start_and_end_empty() {
    let index = Index::build(&line(&[]), &IndexOptions::default()).unwrap();
    let index = Index::from_bytes(&index.to_bytes()).unwrap();
    assert!(nearest(&index).is_empty());
    assert!(index.search_one(&[f32::NAN], Search::nearest(1)).is_err());
    assert!(
        index
            .add(&Vectors::collect([[1.0, 2.0]]).unwrap(), &Ids::strings(["a"]))
            .is_err()
    );
    index.add(&line(&[2.0, 1.0]), &Ids::strings(["a", "b"])).unwrap();
    assert_eq!(nearest(&index), ["b", "a"]);
    index.remove(&Ids::strings(["a", "b"])).unwrap();
    assert!(nearest(&index).is_empty() && nearest(&Index::from_bytes(&index.to_bytes()).unwrap()).is_empty());
    index.add(&line(&[2.0]), &Ids::strings(["a"])).unwrap();
    assert_eq!(nearest(&index), ["a"]);

    let standardising = IndexOptions {
        standardise: true,
        ..IndexOptions::default()
    };
    assert!(
        Index::build(&line(&[]), &standardising)
            .unwrap_err()
            .to_string()
            .contains("needs at least one")
    );
}

#[test]
fn vectors_come_back_as_they_were_given() {
    let points = clouds(0, 120, 6, 6);
    let counts = documents(0, 120).0;
    let bytes = map(&points, |_, _, value| value.abs().round());
    let offset: Vec<Vec<f64>> = points
        .iter()
        .map(|point| point.iter().map(|value| value + 1e9).collect())
        .collect();
    let doubles: fn(&[Vec<f64>]) -> Vectors = |points| Vectors::from_f64(points.concat(), 6).unwrap();
    let plain = IndexOptions::default;
    let cases = [
        (&points, dense as fn(&[Vec<f64>]) -> Vectors, under(Distance::Cosine)),
        (&bytes, dense, under(Distance::DotProduct)),
        (&offset, doubles, plain()),
        (
            &points,
            dense,
            IndexOptions {
                standardise: true,
                ..plain()
            },
        ),
        (&counts, sparse, under(Distance::Cosine)),
        (
            &counts,
            sparse,
            IndexOptions {
                tf_idf: true,
                ..plain()
            },
        ),
    ];
    for (points, form, options) in cases {
        let ids = |rows: std::ops::Range<usize>| Ids::strings(rows.map(|row| format!("v{row}")));
        let index = Index::build_with_ids(&form(&points[..115]), &ids(0..115), &options).unwrap();
        index.add(&form(&points[115..]), &ids(115..120)).unwrap();
        index.remove(&ids(0..2)).unwrap();
        for _ in ["as it is", "after erasing"] {
            let got = index.get(&ids(2..120)).unwrap();
            for (row, point) in points[2..].iter().enumerate() {
                let mut coordinates = got.coordinates(row);
                coordinates.resize(point.len(), 0.0);
                assert!(
                    coordinates.iter().zip(point).all(|(a, b)| (a - b).abs() < 1e-5),
                    "{options:?}"
                );
            }
            index.to_bytes();
        }
    }
}

#[test]
fn the_runner_reads_ids_as_people_save_them() {
    let folder = Folder::new();
    folder.write("base", "0 0\n1 0\n2 0\n").write("origin", "0 0\n");
    let large = "9007199254740993 -4 7\n";
    let header = format!("{:117}\n", "{'descr': '<i8', 'fortran_order': False, 'shape': (3,), }");
    let integers = [9_007_199_254_740_993_i64, -4, 7].map(i64::to_le_bytes).concat();
    let array = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &integers].concat();
    for (ids, expected) in [
        (&array[..], large),
        (b"9007199254740993\n-4\n7", large),
        (b"\xef\xbb\xbfproduct\r\n9007199254740993\r\n\r\n -4 \r\n7\r\n", large),
        (b",id\n0,9007199254740993\n1,-4\n2,7\n", large),
        (b"3.000000000000000000e+00\n1.0e+01\n2.0e+00\n", "3 10 2\n"),
        (b"3.0\r10.0\r2.0\r", "3 10 2\n"),
        (b"0,3\n1,10\n2,2\n", "3 10 2\n"),
        (b"\"\";\"x\"\n\"1\";3\n\"2\";10\n\"3\";2\n", "3 10 2\n"),
        (b"title,Id,label\n\"a,b\",3,0\nc,10,1\nd,2,0\n", "3 10 2\n"),
        (b"007\n7\n8\n", "007 7 8\n"),
        (b"a\n1\n2\n", "a 1 2\n"),
        (
            b"ID\nthe first\n\"b,\"\"c\"\"\"\n\xc3\xa9\n",
            "\"the first\" \"b,\"\"c\"\"\" \u{e9}\n",
        ),
    ] {
        folder.write("ids", ids).run("index base --ids ids -o index");
        assert_eq!(folder.run("search index origin").0, expected);
    }
    folder.refuses("search index origin -o ids.npy", "write them to a .txt file");
    folder
        .write("one", "the first\n")
        .run("update index --add base --ids ids --remove one");
    assert_eq!(folder.run("search index origin --allow one").0, "\"the first\"\n");
    folder.refuses("update index --add base", "give one for each new vector");
    folder
        .write("ids", "a\n\nb\na\n")
        .refuses("index base --ids ids -o index", "ids:4: rows 1 and 3 both");
    folder
        .write("ids", "a\nb\n")
        .refuses("index base --ids ids -o index", "ids: there are 3 rows but 2 ids");
    folder
        .write("ids", b"a\n\xff\nc\n")
        .refuses("index base --ids ids -o index", "ids:2: the line is not UTF-8");
}

#[test]
fn no_other_column_is_taken_for_ids_to_remove() {
    let folder = Folder::new();
    folder
        .write("base", "0 0\n1 0\n2 0\n3 0\n")
        .write("origin", "0 0\n")
        .run("index base -o index");
    for table in [
        "id,label\n2,0\n3,1\n",
        "0,2\n1,3\n",
        ";id\n0;2\n1;3\n",
        "\trow\n0\t2\n1\t3\n",
    ] {
        let (_, log) = folder.write("ids", table).run("update index --remove ids -o less");
        assert!(log.contains("ids: the ids are integers, 2 in all"), "{log}");
        assert_eq!(folder.run("search less origin").0, "0 1\n");
    }
    folder
        .write("ids", "row,label\n2,0\n3,1\n")
        .refuses("update index --remove ids", "ids:2: the line has several columns");
}
