//! `nimbl index`, `search`, `cluster` and `--algorithm cnns`, and the files that they read.

use nimbl::vectors::{Distance, Match};

use super::clustering::skewed;
use super::data::{Points, Truth, clouds, documents, map};
use crate::support::Folder;

type Encoder<'a> = &'a dyn Fn(&[Vec<f64>]) -> Vec<u8>;

fn npy(descr: &str, by_column: bool, points: &[Vec<f64>], encode: impl Fn(f64) -> Vec<u8>) -> Vec<u8> {
    let rows = points.len();
    let columns = points[0].len();
    let order = if by_column { "True" } else { "False" };
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({rows}, {columns}), }}")
    );
    let cell = |cell: usize| {
        if by_column {
            points[cell % rows][cell / rows]
        } else {
            points[cell / columns][cell % columns]
        }
    };
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        header.as_bytes(),
        &(0..rows * columns).map(cell).flat_map(encode).collect::<Vec<_>>(),
    ]
    .concat()
}

pub fn floats(points: &[Vec<f64>]) -> Vec<u8> {
    npy("<f4", false, points, |value| (value as f32).to_le_bytes().into())
}

fn fvecs(points: &[Vec<f64>]) -> Vec<u8> {
    let row = |point: &Vec<f64>| {
        [(point.len() as u32).to_le_bytes()]
            .into_iter()
            .chain(point.iter().map(|&value| (value as f32).to_le_bytes()))
            .collect::<Vec<_>>()
    };
    points.iter().flat_map(row).flatten().collect()
}

fn lines(points: &[Vec<f64>], line: impl Fn(usize, Vec<String>) -> String) -> String {
    points
        .iter()
        .enumerate()
        .map(|(row, point)| line(row, point.iter().map(f64::to_string).collect()) + "\n")
        .collect()
}

fn svmlight(points: &[Vec<f64>], first_index: usize, label: impl Fn(usize) -> String) -> String {
    let entries = |cells: Vec<String>| {
        (first_index..)
            .zip(cells)
            .filter(|(_, cell)| cell != "0")
            .map(|(index, cell)| format!(" {index}:{cell}"))
            .collect::<String>()
    };
    lines(points, |row, cells| label(row) + &entries(cells))
}

/// Whole numbers from 1 to 200, which every format holds exactly.
fn whole(len: usize) -> Points {
    map(&clouds(1, len, 5, 5), |_, _, value| {
        (value * 6.0 + 100.0).round().clamp(1.0, 200.0)
    })
}

#[test]
fn every_format_gives_the_true_neighbours() {
    let folder = Folder::new();
    let points = whole(640);
    let half = |value: f64| {
        ((((value as f32).to_bits() >> 13) - (112 << 10)) as u16)
            .to_le_bytes()
            .into()
    };
    let formats: [Encoder<'_>; 10] = [
        &floats,
        &|points| npy("<f2", false, points, half),
        &|points| npy(">f8", true, points, |value| value.to_be_bytes().into()),
        &|points| npy("|u1", true, points, |value| vec![value as u8]),
        &|points| npy("<i8", false, points, |value| (value as i64).to_le_bytes().into()),
        &fvecs,
        &|points| lines(points, |_, cells| cells.join(",")).into(),
        &|points| {
            format!(
                "Some vectors\r\n\r\na;b;c;d;e\r\n{}",
                lines(points, |_, cells| cells.join(",0;") + "\r")
            )
            .into()
        },
        &|points| format!("# made by hand\n{}", svmlight(points, 0, |_| "1 qid:3".into())).into(),
        &|points| svmlight(points, 0, |_| String::new()).into(),
    ];
    let truth = Truth::new(&points[..600], &points[600..], Distance::Euclidean);
    for (number, format) in formats.iter().enumerate() {
        folder.write("base", format(&points[..600])).run("index base -o index");
        for queries in [format, &formats[(number + 3) % 10]] {
            let ids = folder
                .write("queries", queries(&points[600..]))
                .run("search index queries -k 4 --exact --distances far")
                .0;
            let answer = |(ids, distances): (&str, &str)| {
                ids.split(' ')
                    .zip(distances.split(' '))
                    .map(|(id, distance)| Match::new(id.parse().unwrap(), distance.parse().unwrap()))
                    .collect()
            };
            let answers: Vec<_> = ids.lines().zip(folder.read("far").lines()).map(answer).collect();
            assert_eq!(truth.recall(&answers, 4), 1.0, "format {number}");
        }
    }
}

#[test]
fn ids_are_written_as_a_numpy_array_under_either_pattern() {
    let folder = Folder::new();
    let points = whole(20_000);
    folder
        .write("base.npy", floats(&points[..3000]))
        .write("queries.npy", floats(&points))
        .run("index base.npy -o index");
    let text = folder.run("search index queries.npy -k 3").0;
    folder.run("search index queries.npy -k 3 --pattern dimbl --workers 3 -o ids.npy");
    let array = std::fs::read(folder.path("ids.npy")).unwrap();
    let (header, ids) = array.split_at(array.len() - 20_000 * 3 * 8);
    let header = String::from_utf8_lossy(header).replace(' ', "");
    assert!(header.contains("'<i8'") && header.contains("(20000,3"), "{header}");
    assert!(
        ids.as_chunks()
            .0
            .iter()
            .map(|&id| i64::from_le_bytes(id).to_string())
            .eq(text.split_whitespace())
    );
    assert!(folder.run("info index").0.contains("vectors     3000 of 5 dimensions"));
}

#[test]
fn bad_vectors_are_named_and_leave_no_output() {
    let folder = Folder::new();
    let points = whole(30);
    folder.write("good", floats(&points)).run("index good -o index");
    let mut ragged = points.clone();
    ragged[7].push(1.0);
    let whole_file = floats(&points);
    for (contents, expected) in [
        (
            floats(&map(&points, |row, _, value| if row == 11 { f64::NAN } else { value })),
            "bad: row 12 holds NaN in dimension 1",
        ),
        (
            whole_file[..whole_file.len() - 3].to_vec(),
            "shorter than its header says",
        ),
        (whole_file[..40].to_vec(), "its header is not that of an array"),
        (npy("<c8", false, &points, |_| vec![0; 8]), "of type c8"),
        (fvecs(&ragged), "row 8 has 6 dimensions, but 5 are needed"),
        (
            lines(&ragged, |_, cells| cells.join(",")).into(),
            "bad:8: expected 5 fields, found 6",
        ),
        (
            "1,2,3,4,5\n1,2,3,4,5\n1,2,inf,4,5\n".into(),
            "bad:3: column 3 is numeric, but holds \"inf\"",
        ),
        (
            "1 1:2 3:4\n\n1 2:nan\n".into(),
            "bad:3: \"2:nan\" is not an index, a colon and a finite number",
        ),
        ("1 1:2 1:4\n".into(), "bad:1: index 1 stands twice"),
        ("1 99999999999:2\n".into(), "bad:1: too many dimensions"),
    ] {
        folder.write("bad", contents);
        folder.refuses("index bad -o out", expected);
        folder.refuses("search index bad -o out", expected);
    }
    folder.write("bad", floats(&clouds(1, 3, 4, 4))).refuses(
        "search index bad -o out",
        "bad: row 1 has 4 dimensions, but 5 are needed",
    );
    folder
        .write("bad", "")
        .refuses("index bad -o out", "there are no vectors");
    folder.refuses(
        "search index good --recall 95 -o out",
        "give a share above 0 and up to 1",
    );
    folder.refuses("classify index good", "this is an index, but a model is needed");
    assert_eq!(folder.names(), ["bad", "good", "index"]);
}

#[test]
fn cluster_labels_a_table_and_draws_it() {
    let folder = Folder::new();
    folder.write(
        "points.csv",
        format!(
            "name,x,y\n{}",
            lines(&skewed(0), |row, cells| format!("p{row},{}", cells.join(",")))
        ),
    );
    let (labels, summary) = folder.run("cluster points.csv --ignore name --standardise=false --plot plot.svg");
    assert_eq!(labels, "0\n".repeat(100) + &"1\n".repeat(100) + &"2\n".repeat(200));
    assert!(summary.contains("3 clusters of 100, 100, 200 rows"), "{summary}");
    assert!(folder.read("plot.svg").matches("<circle").count() > 500);
    folder.refuses(
        "cluster points.csv",
        "points.csv:2: column 1 (\"name\") is numeric, but holds \"p0\"",
    );
}

#[test]
fn cnns_classifies_a_table_with_gaps_and_reordered_columns() {
    let folder = Folder::new();
    let points = whole(400);
    let class = |row: usize| if points[row][0] > 100.0 { "high" } else { "low" };
    let train = lines(&points[..300], |row, cells| {
        format!(
            "r{row},{},{}000,{}",
            cells[0],
            if row % 50 == 0 { "NA" } else { &cells[1] },
            class(row)
        )
    });
    let test = lines(&points[300..], |row, cells| {
        format!("{}000,{},x,{}", cells[1], cells[0], class(300 + row))
    });
    folder
        .write("train.csv", format!("id,a,b,class\n{}", train.replace("NA000", "NA")))
        .write("test.csv", format!("B,A,id,class\n{test}"));
    folder.run("train train.csv --algorithm cnns --ignore id -o model");
    let output = folder.run("classify model test.csv").0;
    assert!(
        output
            .lines()
            .filter(|line| line.ends_with("high,high") || line.ends_with("low,low"))
            .count()
            >= 93,
        "{output}"
    );
    assert_eq!(
        folder
            .run("classify train.csv test.csv --algorithm cnns --ignore id --pattern dimbl")
            .0,
        output
    );
    assert!(folder.run("info model").0.contains("300 of 2 dimensions, standardised"));
    folder.refuses(
        "classify model test.csv --metric mvdm",
        "cnns takes only -k and --ignore",
    );
    folder.refuses(
        "train train.csv --tf-idf -o other",
        "for training with --algorithm cnns",
    );
    folder
        .write("huge", "a,b,class\n1,2,p\n\n3,1e30,q\n")
        .refuses("train huge --algorithm cnns -o other", "huge:4: row 2");
}

#[test]
fn cnns_is_updated_and_evaluated() {
    let folder = Folder::new();
    let points = whole(300);
    let class = |cell: &str| {
        if cell.parse::<f32>().unwrap() > 100.0 {
            "high"
        } else {
            "low"
        }
    };
    let rows = |range: std::ops::Range<usize>| {
        lines(&points[range], |_, cells| {
            format!("{},{},{}", cells[0], cells[1], class(&cells[0]))
        })
    };
    let secret = "3,4,secret\n";
    folder
        .write("first", format!("a,b,class\n{secret}{}", rows(0..150)))
        .write("more", format!("a,b,class\n{}", rows(150..250)))
        .write("less", format!("a,b,class\n{secret}"))
        .write("all", format!("a,b,class\n{}", rows(0..250)))
        .write("test", format!("a,b,class\n{}", rows(250..300)));
    folder.run("train first --algorithm cnns -k 3 -o model");
    folder.run("update model --add more --remove less");
    assert_eq!(
        folder.run("classify model test").0,
        folder.run("classify all test --algorithm cnns -k 3").0
    );
    let saved = std::fs::read(folder.path("model")).unwrap();
    assert!(!String::from_utf8_lossy(&saved).contains("secret"));
    folder.refuses("update model --remove less", "less:2");
    folder.refuses("update model --prune -o tree", "cannot be pruned");

    folder.run("evaluate all --algorithm cnns --folds 5 --report report");
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.path("report")).unwrap()).unwrap();
    assert_eq!(report["folds"].as_array().unwrap().len(), 5);
    assert!(report["accuracy"].as_f64().unwrap() > 0.9, "{report}");
    folder.refuses("evaluate all --algorithm cnns --leave-one-out", "--folds");
    folder.refuses("evaluate all --tf-idf", "for training with --algorithm cnns");
}

#[test]
fn cnns_classifies_sparse_counts() {
    let folder = Folder::new();
    let (points, topics) = documents(3, 500);
    folder.write("train", svmlight(&points[..400], 1, |row| format!("t{}", topics[row])));
    folder.write(
        "test",
        svmlight(&points[400..], 1, |_| String::new()).replacen('\n', " 9999:1\n", 1),
    );
    let labels = folder
        .run("classify train test --algorithm cnns --tf-idf --emit labels")
        .0;
    assert!(
        labels
            .lines()
            .zip(&topics[400..])
            .filter(|(label, topic)| *label == format!("t{topic}"))
            .count()
            >= 97
    );
}

#[test]
fn a_table_of_queries_must_have_the_columns_of_the_index() {
    let folder = Folder::new();
    folder
        .write("base", "0 0 0\n1 0 0\n5 5 5\n9 9 9\n")
        .write("wider", "7 9 9 9\n7 0 0 0\n")
        .run("index base -o index");
    folder.refuses("search index wider", "wider:1: the index was built from 3 columns");
    folder.refuses(
        "update index --add wider",
        "wider:1: the index was built from 3 columns",
    );
    folder.refuses("search index base --ignore 1", "leave --ignore out");
    folder.run("index wider --ignore 1 -o index");
    assert_eq!(folder.run("search index wider --ignore 1 -k 1").0, "0\n1\n");
}

#[test]
fn no_row_or_id_is_passed_over_in_silence() {
    let folder = Folder::new();
    folder
        .write("base", (0..8).map(|x| format!("{x} 0 0\n")).collect::<String>())
        .run("index base -o index");
    folder
        .write("titled", "5\n9 9 9\n0 0 0\n1 0 0\n")
        .write("ids", ",id\n0,5\n1,1\n2,2\n3,3\n")
        .write("bad", "1\n2.5\n");
    for arguments in [
        "search index titled",
        "cluster titled",
        "index titled -o other",
        "update index --add titled -o other",
    ] {
        assert!(
            folder.run(arguments).1.contains("up to line 1 is taken for a title"),
            "{arguments}"
        );
    }
    folder.refuses("update index --remove bad", "bad:2: 2.5 is no id");
    folder
        .write("ragged", "5\n1 2 3\n4 6 7\n")
        .refuses("update index --remove ragged", "one id on each line");
    folder.run("update index --remove ids");
    folder.refuses("update index --remove ids", "ids:2: the index has no vector with id 5");
    assert_eq!(
        folder.write("origin", "0 0 0\n").run("search index origin").0,
        "0 4 6 7\n"
    );
}
