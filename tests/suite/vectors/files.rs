//! The formats in which vectors are published.

use nimbl::files::{Input, VectorData, VectorOptions};

use crate::support::Folder;

const ROWS: [[u8; 3]; 4] = [[1, 2, 3], [0, 0, 120], [9, 8, 7], [3, 0, 0]];

fn coordinates(input: Input) -> Result<Vec<Vec<f64>>, String> {
    let vectors = VectorData::read(input, &VectorOptions::default())
        .map_err(|error| error.to_string())?
        .vectors;
    Ok((0..vectors.len()).map(|row| vectors.coordinates(row)).collect())
}

fn with_counts(cell: fn(u8) -> Vec<u8>) -> Vec<u8> {
    ROWS.iter()
        .flat_map(|row| [3u32.to_le_bytes().to_vec(), row.map(cell).concat()].concat())
        .collect()
}

fn with_header(cell: fn(u8) -> Vec<u8>) -> Vec<u8> {
    [
        [4u32, 3].map(u32::to_le_bytes).concat(),
        ROWS.as_flattened().iter().copied().flat_map(cell).collect(),
    ]
    .concat()
}

#[test]
fn every_format_gives_the_same_vectors_by_its_layout_alone() {
    let float = |cell| f32::from(cell).to_le_bytes().to_vec();
    let integer = |cell| i32::from(cell).to_le_bytes().to_vec();
    let byte = |cell| vec![cell];
    let words = "4 3\nthe 1 2 3\n2024 0 0 120.0\nNew York 9 8 7 \n, 3 0 0\n";
    let expected = Ok(ROWS.map(|row| row.map(f64::from).to_vec()).to_vec());
    let folder = Folder::new();
    for (extension, bytes) in [
        ("fvecs", with_counts(float)),
        ("ivecs", with_counts(integer)),
        ("bvecs", with_counts(byte)),
        ("fbin", with_header(float)),
        ("ibin", with_header(integer)),
        ("vec", words.into()),
    ] {
        for name in ["data".to_string(), format!("data.{extension}")] {
            let file = Input::open(folder.write(&name, &bytes).path(&name)).unwrap();
            assert_eq!(coordinates(file), expected, "{extension} as {name}");
        }
        let piped = |len| coordinates(Input::new("pipe", std::io::Cursor::new(bytes[..len].to_vec())));
        assert_eq!(piped(bytes.len()), expected, "{extension} from a pipe");
        assert!(piped(bytes.len() - 3).is_err(), "{extension} cut short");
    }

    let bytes = |name: &str| coordinates(Input::open(folder.write(name, with_header(byte)).path(name)).unwrap());
    assert_eq!(bytes("data.u8bin"), expected);
    assert_eq!(bytes("data.i8bin"), expected);
    assert!(bytes("data").unwrap_err().contains("u8bin or i8bin"));
}

#[test]
fn an_empty_line_is_a_vector_of_zeros_where_svmlight_rows_have_no_labels() {
    let rows = |text: &'static str| coordinates(Input::new("rows", text.as_bytes())).unwrap();
    assert_eq!(
        rows("\n0:1\n# a comment\n\n1:2\n"),
        [[0.0, 0.0], [1.0, 0.0], [0.0, 0.0], [0.0, 2.0]]
    );
    assert_eq!(rows("\na 0:1\n\nb 1:2\n"), [[1.0, 0.0], [0.0, 2.0]]);
}

#[test]
fn dates_and_amounts_in_a_table_are_coordinates() {
    let table = Input::new(
        "table",
        &b"day,share,long\n1970-01-02,5%,0:01\n3 Jan 1970,7%,0:02\n"[..],
    );
    assert_eq!(
        coordinates(table).unwrap(),
        [[86_400.0, 5.0, 60.0], [172_800.0, 7.0, 120.0]]
    );
}
