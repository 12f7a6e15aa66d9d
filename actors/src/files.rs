//! Reading data files, and writing predictions and other results.

pub use nimbl_engine::{DateOrder, Decimal};
pub use nimbl_storage::container::{Kind, Stored, Verify, kind_of, open_with_checksum, verify};
pub use nimbl_storage::results::{write_json as write_report, write_scores};
pub use nimbl_storage::table::{
    Emit, Format, Origin, ReadOptions, Reader, Records, Skipped, Skips, Training, Update, Writer,
};
#[cfg(feature = "plot")]
pub use nimbl_storage::vectors::plot_clusters;
#[cfg(feature = "npy")]
pub use nimbl_storage::vectors::{ArrayWriter, is_array};
pub use nimbl_storage::vectors::{IdFile, VectorData, VectorFormat, VectorOptions};
pub use nimbl_storage::{
    DeferredSignals, Error as FileError, Input, Note, Output, Outputs, TableForm, Warning, WarningKind, Window,
    wait_for_commits,
};
