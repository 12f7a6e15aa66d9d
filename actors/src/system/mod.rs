//! The actors: a supervisor, and a classifier actor for each core.
//!
//! The handles of this crate run them on threads of their own. A program with an actix system can instead start a
//! [`Supervisor`] there:
//!
//! ```
//! use std::sync::Arc;
//! use actix::Actor;
//! use nimbl::system::{Ask, Shutdown, Supervisor};
//! use nimbl::{Dataset, Model, Options, Rows, Workers};
//!
//! let model = Model::train(Dataset::collect([(["x"], "es"), (["t"], "s")])?, &Options::default())?;
//! actix::System::new().block_on(async {
//!     let supervisor = Supervisor::new(Arc::new(model), Workers::default())?.start();
//!     let predictions = supervisor.send(Ask(Rows::collect([["x"]])?.into())).await??;
//!     assert_eq!(predictions[0].label, "es");
//!     supervisor.send(Shutdown).await?;
//!     Ok::<(), Box<dyn std::error::Error>>(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Read `messages` and `workers` first, which are the interface. `supervisor` owns the actors of `classifier_actor`, and
// asks `schedule` what each should do next. `pool` runs a supervisor for a handle, on a `thread` of its own, and `current`
// is the version of the model that new requests get.
mod classifier_actor;
mod current;
mod messages;
mod pool;
mod schedule;
mod supervisor;
mod thread;
mod workers;

pub(crate) use current::Current;
pub use messages::{Ask, GetStatus, Shutdown, Status};
pub use nimbl_engine::{Part, Workload};
pub use nimbl_storage::results::{decode_found, encode_found};
pub(crate) use pool::Pool;
pub use pool::{Pending, Piped};
pub use supervisor::Supervisor;
pub use workers::{Pattern, Workers};
