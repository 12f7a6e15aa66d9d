//! Reading data files and writing predictions.

pub use nimbl_storage::container::Verify;
pub use nimbl_storage::table::{Emit, Format, Origin, ReadOptions, Reader, Records, Training, Writer};
pub use nimbl_storage::{Error as FileError, Input, Output};
