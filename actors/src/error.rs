//! Everything that a call can fail with.

use crate::Message;

/// Why a call failed. Its text is fit to show to a user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or the options are not acceptable.
    #[error(transparent)]
    Engine(#[from] nimbl_engine::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] nimbl_storage::Error),
    /// A batch made its classifier panic every time it was tried. The engine goes on working.
    #[error(
        "batch {batch} failed {attempts} times, the last time with: {cause}; this is a fault in nimbl, so please report it"
    )]
    BatchFailed {
        /// The batch, counted from 1 since the supervisor started.
        batch: u64,
        /// How often it was tried.
        attempts: u32,
        /// What the last panic said.
        cause: String,
    },
    /// The supervisor was shut down before it was asked, or before it could answer.
    #[error("the engine has been shut down")]
    Stopped,
    /// The operating system would not start a thread.
    #[error("cannot start a thread: {0}; use fewer workers")]
    Thread(#[source] std::io::Error),
}

impl Error {
    /// The text, with any options in it left for a front end to word.
    ///
    /// ```
    /// use nimbl::files::{Input, ReadOptions, Reader};
    /// use nimbl::{Error, Hint};
    ///
    /// let ragged = Input::new("data", &b"a,b,x\nc,d,y\ne,z\n"[..]);
    /// let error = Error::from(Reader::training(ragged, &ReadOptions::default()).err().unwrap());
    /// assert_eq!(error.message().hints().next(), Some(&Hint::SkipBadRows));
    /// assert!(error.to_string().ends_with("(`skip_bad_rows` goes on without it)"));
    /// assert!(error.message().worded(|_| "the Skip button".into()).ends_with("(the Skip button goes on without it)"));
    /// ```
    pub fn message(&self) -> Message {
        match self {
            Error::Engine(error) => error.message(),
            Error::File(error) => error.message(),
            other => other.to_string().into(),
        }
    }
}
