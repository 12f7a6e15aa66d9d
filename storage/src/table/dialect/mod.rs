//! The ways in which the lines of a table are cut into cells.
//!
//! `separated` is the usual one, and leaves the rows with quotes to `quoted`. `arff` also reads that format's
//! declarations, and `sparse` writes svmlight's rows out in full.

pub(super) mod arff;
pub(super) mod quoted;
pub(super) mod separated;
pub(super) mod sparse;

use super::Format;
use crate::io::split::{Cut, Dialect, Split};

/// Any of them.
pub(crate) enum TableDialect {
    Separated(separated::Separated),
    Arff(Vec<arff::Attribute>),
    Sparse(sparse::Sparse),
}

impl TableDialect {
    pub fn format(&self) -> Format {
        match self {
            TableDialect::Separated(separated) => separated.format,
            TableDialect::Arff(_) => Format::Arff,
            TableDialect::Sparse(_) => Format::Svmlight,
        }
    }
}

impl Dialect for TableDialect {
    fn begin(&mut self, split: &mut Split) {
        match self {
            TableDialect::Separated(separated) => separated.begin(split),
            TableDialect::Arff(_) => {}
            TableDialect::Sparse(sparse) => sparse.begin(split),
        }
    }

    #[inline]
    fn cut(&mut self, split: &mut Split, end: usize) -> Cut {
        match self {
            TableDialect::Separated(separated) => separated.cut(split, end),
            TableDialect::Arff(attributes) => arff::cut(split, end, attributes),
            TableDialect::Sparse(sparse) => sparse.cut(split, end),
        }
    }
}
