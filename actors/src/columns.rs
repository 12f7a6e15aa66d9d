//! Typed columns, from a program's own data or from Arrow.
//!
//! ```
//! use nimbl::columns::{Column, Table};
//! use nimbl::{Classifier, Options};
//!
//! let table = Table::named([
//!     ("size", Column::numbers([1.0, 9.0, f64::NAN])),
//!     ("seen", Column::text(["2024-01-31", "2024-06-30", "NA"].map(Some))?),
//! ])?;
//! let classes = Column::strings(["ant", "bee", "unknown"].map(Some))?;
//! let classifier = Classifier::train_table(&table, &classes, &Options::default())?;
//! assert_eq!(classifier.classify(["8", "1 July 2024"])?.label, "bee");
//! # Ok::<(), nimbl::Error>(())
//! ```

pub use nimbl_engine::symbolic::{Doubt, Twins, Typing};
pub use nimbl_engine::{
    Column, ColumnPlaces, ColumnSchema, ColumnType, DateOrder, Interpreter, Labels, Notation, RowsBuilder, Span, Table,
    Value, format_number, seconds_of,
};
#[cfg(feature = "arrow")]
pub use nimbl_storage::arrow;
