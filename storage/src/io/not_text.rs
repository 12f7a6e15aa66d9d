//! Files that are given by mistake where text is needed.

/// The bytes from which a file is judged.
const SAMPLE: usize = 16 << 10;
/// In compressed or packed data about one byte in ten is a control character, and in text hardly any.
const BYTES_PER_CONTROL: usize = 32;

/// Why a file that starts so cannot be read as text, and the remedy.
pub(super) fn problem_of(start: &[u8]) -> Option<&'static str> {
    let sample = &start[..start.len().min(SAMPLE)];
    // White space, escapes for colours and DOS's end of file all occur in text.
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
    let controls = sample.iter().filter(is_control).count();
    Some(match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "this is a workbook or a zip archive; save the table as CSV"
        }
        [0x89, b'n', b'i', b'm', b'b', b'l', ..] => {
            "this is a model, where data is needed; a model must be a plain file, not compressed or piped"
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [4, 0x22, 0x4d, 0x18, ..] => "nimbl reads gzip and zstd, but not this compression; unpack the file",
        _ if start.starts_with(b"%PDF-") || controls > 1 && controls * BYTES_PER_CONTROL > sample.len() => {
            "this is not text, but binary data of a kind that is not read here; \
             save a table as CSV or Parquet, and if it is text, save it as UTF-8"
        }
        _ => return None,
    })
}
