//! Reading data files and writing predictions.

pub use nimbl_engine::Decimal;
pub use nimbl_storage::container::{Kind, Verify, kind_of};
pub use nimbl_storage::table::{Emit, Format, Origin, ReadOptions, Reader, Records, Training, Writer};
pub use nimbl_storage::vectors::{VectorData, VectorFormat, VectorOptions};
pub use nimbl_storage::{
    DeferredSignals, Error as FileError, Input, Note, Output, Outputs, TableForm, Warning, WarningKind, Window,
    wait_for_commits,
};
