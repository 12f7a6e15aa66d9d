//! The lists that TiMBL reads: the folds of a cross-validation, and the tests of `-t @FILE`.

use crate::io::blocks::Blocks;
use crate::{Error, Input};

/// Each line that is not blank, trimmed, with its number.
pub fn read_list(input: Input) -> Result<Vec<(u64, String)>, Error> {
    let mut blocks = Blocks::new(input);
    let mut number = 0;
    let mut entries = Vec::new();
    while let Some(block) = blocks.next(number + 1)? {
        for line in String::from_utf8_lossy(&block).lines().map(str::trim) {
            number += 1;
            if !line.is_empty() {
                entries.push((number, line.to_string()));
            }
        }
    }
    Ok(entries)
}
