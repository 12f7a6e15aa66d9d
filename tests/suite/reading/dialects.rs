//! Separators, encodings, compression, ARFF, and what stands around a table.

use std::io::{Read, Write};

use nimbl::files::{Format, Input, ReadOptions, Reader};
use nimbl_tests::generate::{pick, seeded};
use rand::RngExt;

use super::{LABELS, TEST, TRAIN, answers, each_line, files, labels};
use crate::support::cases;

type Variant = (&'static str, fn(&str) -> Vec<u8>);

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn quoted(text: &str, separator: &str) -> Vec<u8> {
    each_line(text, |_, cells| {
        format!("\"{}\"", cells.join(&format!("\"{separator}\"")))
    })
    .into()
}

fn arff(text: &str, row: fn(usize, Vec<&str>) -> String) -> Vec<u8> {
    let declarations = "% Animals\n@RELATION 'a zoo'\n\n@attribute colour {red, 'blue'}\n@attribute 'size' REAL\n@attribute kind {ant,bee,cow}\n@data\n";
    (declarations.to_string() + &each_line(text.split_once('\n').unwrap().1, row)).into()
}

fn indexed(text: &str, name: &str, separator: &str) -> Vec<u8> {
    let index = |row: usize| {
        if row == 0 {
            name.to_string()
        } else {
            format!("{row}{separator}")
        }
    };
    each_line(text, |row, cells| index(row) + &cells.join(separator)).into()
}

const DIALECTS: &[Variant] = &[
    ("semicolons", |text| text.replace(',', ";").into()),
    ("tabs", |text| text.replace(',', "\t").into()),
    ("bars", |text| text.replace(',', "|").into()),
    ("Markdown", |text| {
        let table = each_line(text, |_, cells| format!("| {} |", cells.join(" | ")));
        table.replacen('\n', "\n| --- | --: | --- |\n", 1).into()
    }),
    ("spaces", |text| text.replace(',', "  ").into()),
    ("spaces after commas", |text| text.replace(',', ", ").into()),
    ("quoted", |text| quoted(text, ",")),
    ("quoted after spaces", |text| quoted(text, ", ")),
    ("quoted tabs", |text| quoted(text, "\t")),
    ("quoted spaces", |text| quoted(text, " ")),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("no last line feed", |text| text.trim_end().into()),
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", |text| {
        utf16(&text.replace(',', "\t").replace('\n', "\r\n"), u16::to_le_bytes)
    }),
    ("big-endian UTF-16 in gzip", |text| gzip(&utf16(text, u16::to_be_bytes))),
    ("gzip in two members", |text| {
        [gzip(&text.as_bytes()[..20]), gzip(&text.as_bytes()[20..])].concat()
    }),
    ("zstd", |text| zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ("ARFF", |text| {
        arff(text, |_, cells| {
            format!("'{}', {},{} % seen", cells[0], cells[1], cells[2])
        })
    }),
    ("sparse ARFF", |text| {
        arff(text, |_, cells| {
            format!("{{0 {}, 1 {}, 2 {}}}", cells[0], cells[1], cells[2])
                .replace("0 red, ", "")
                .replace(", 2 ant", "")
        })
    }),
];

const DECORATIONS: &[Variant] = &[
    ("no header", |text| text.split_once('\n').unwrap().1.into()),
    ("title", |text| format!("Animals of the zoo, by size\n\n{text}").into()),
    ("padded title", |text| format!("Animals,,\n,,\n{text}").into()),
    ("comments", |text| {
        format!("# made in May\n# colour, size, and kind\n{text}").into()
    }),
    ("comment without header", |text| {
        format!("# made in May\n{}", text.split_once('\n').unwrap().1).into()
    }),
    ("title over spaces", |text| {
        format!("All the animals of the zoo\n{}", text.replace(',', " ")).into()
    }),
    ("a block of code", |text| format!("```csv\n{text}```\n").into()),
    ("NumPy's header", |text| format!("# {text}").into()),
    ("Excel's separator line", |text| {
        format!("sep=;\n{}", text.replace(',', ";")).into()
    }),
    ("empty rows", |text| {
        format!("\n{}", text.replace('\n', "\n\n , ,\n")).into()
    }),
    ("trailing separator", |text| text.replace('\n', ",\n").into()),
    ("trailing separator below the header", |text| {
        text.replace('\n', ",\n").replacen(",\n", "\n", 1).into()
    }),
    ("pandas' index", |text| indexed(text, ",", ",")),
    ("pandas' index, read and saved again", |text| {
        indexed(text, "Unnamed: 0,", ",")
    }),
    ("R's index", |text| indexed(text, "\"\",", ",")),
    ("R's table", |text| indexed(text, "", " ")),
];

fn all_give_the_clean_result(variants: &[Variant]) {
    let clean = answers(TRAIN, TEST, "");
    for (name, rewrite) in variants {
        println!("{name}");
        assert_eq!(answers(rewrite(TRAIN), TEST, ""), clean);
        assert_eq!(answers(TRAIN, rewrite(TEST), ""), clean);
        let piped = files(TRAIN, "")
            .command("classify train - --emit jsonl")
            .write_stdin(rewrite(TEST))
            .assert();
        piped.success().stdout(clean.clone());
        let piped = files("", TEST)
            .command("classify - test --emit jsonl")
            .write_stdin(rewrite(TRAIN))
            .assert();
        piped.success().stdout(clean.clone());
    }
}

#[test]
fn every_dialect_gives_the_clean_result() {
    all_give_the_clean_result(DIALECTS);
}

#[test]
fn titles_empty_rows_and_index_columns_change_nothing() {
    all_give_the_clean_result(DECORATIONS);
}

#[test]
fn the_output_keeps_the_dialect_and_the_header() {
    for (test, output) in [
        (
            "\u{feff}colour;size\r\nred;10,5\r\n",
            "\u{feff}colour;size;predicted\r\nred;10,5;bee\r\n",
        ),
        (
            ",colour,size,\n0,\"red\",10,\n",
            ",colour,size,predicted\n0,\"red\",10,bee\n",
        ),
        ("colour\tsize\n", "colour\tsize\tpredicted\n"),
        (
            "@relation r\n@attribute colour {red}\n@attribute size real\n@data\nred,10 % a, b\n{1 10}\n{}\n",
            "@relation r\n@attribute colour {red}\n@attribute size real\n@attribute predicted {ant,bee,cow}\n@data\n\
             red,10,bee % a, b\n{1 10,2 bee}\n{2 ant}\n",
        ),
    ] {
        assert_eq!(files(TRAIN, test).run("classify train test").0, output);
    }
}

#[test]
fn arff_declares_its_types_and_refuses_what_nimbl_cannot_honour() {
    let start = "@relation r\n@attribute code {1,2}\n@attribute n numeric\n@attribute c {'it\\'s',b}\n@data\n";
    let folder = files(format!("{start}1,5,'it\\'s'\n2,?,b\n"), "1,4\n");
    let (output, summary) = folder.run("classify train test");
    assert_eq!(
        (&output[..], summary.contains("numeric columns: 2\n")),
        ("1,4,it's\n", true)
    );
    for (row, problem) in [
        ("1,5,b,{2}", "has a weight"),
        ("{1 5, 0 2}", "rising indexes"),
        ("{7 1}", "rising indexes"),
        ("1,5,'b", "never closed"),
    ] {
        folder
            .write("train", format!("{start}{row}\n"))
            .refuses("train train -o model", problem);
    }
    folder
        .write("train", "@relation r\n@attribute bag relational\n")
        .refuses("train train -o model", "train:2: attribute \"bag\" is relational");
    folder
        .write("train", "@relation r\n@attribute a real\n")
        .refuses("train train -o model", "ends before @data");
}

#[test]
fn a_cut_archive_and_a_workbook_are_refused() {
    let whole = gzip(TRAIN.as_bytes());
    files(&whole[..whole.len() - 9], TEST).refuses("classify train test", "train: cannot read it");
    files(b"PK\x03\x04....", TEST).refuses("classify train test", "save the table as CSV");
    files(&utf16(TRAIN, u16::to_le_bytes)[2..], TEST).refuses("classify train test", "save it as UTF-8");
    assert_eq!(labels(whole, TEST, ""), LABELS);
}

/// Hands out its bytes a few at a time.
struct Trickle(std::io::Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

#[test]
fn any_cells_that_are_written_are_read_back_however_the_bytes_arrive() {
    for seed in cases(60) {
        let mut random = seeded(seed);
        let (format, separator) = pick(&mut random, &[(Format::Csv, ","), (Format::Semicolons, ";")]);
        let ending = pick(&mut random, &["\n", "\r\n"]);
        let gap = pick(&mut random, &["", " "]);
        let mut cell = || {
            (0..random.random_range(0..4))
                .map(|_| pick(&mut random, &["a", "é", "\"", ",", ";", "x y", "p\nq"]))
                .collect::<String>()
        };
        let rows: Vec<_> = (0..40).map(|row| [format!("r{row}"), cell(), cell()]).collect();
        let write = |cell: &String| {
            if cell.contains(['"', ',', ';', '\n']) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.clone()
            }
        };
        let line = |row: &[String; 3]| row.each_ref().map(write).join(&format!("{separator}{gap}")) + "\n";
        let text = rows.iter().map(line).collect::<String>().replace('\n', ending);
        let input = Input::new(
            "test",
            Trickle(std::io::Cursor::new(text.into()), pick(&mut random, &[1, 7, 1 << 20])),
        );
        let mut read = Vec::new();
        for records in Reader::queries(
            input,
            &ReadOptions {
                format: Some(format),
                header: Some(false),
                ..ReadOptions::default()
            },
            3,
        ) {
            let features = records.unwrap().features;
            read.extend(
                (0..features.len())
                    .map(|row| [0, 1, 2].map(|column| String::from_utf8(features.cell(row, column).into()).unwrap())),
            );
        }
        assert_eq!(read, rows, "seed {seed}");
    }
}
