//! What can go wrong with a file. Every message names the file, the cause and, where there is one, the remedy.

use std::io;

use nimbl_engine::{Message, message};

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("{file}: cannot {action}: {source}")]
    Io {
        /// The name of the file.
        file: String,
        /// What was being done.
        action: &'static str,
        /// What the operating system said.
        source: io::Error,
    },
    /// A line of a data file is wrong.
    #[error("{file}:{line}: {problem}")]
    Line {
        /// The name of the file.
        file: String,
        /// The line, counted from 1.
        line: u64,
        /// The cause and the remedy.
        problem: Message,
    },
    /// A file is wrong as a whole.
    #[error("{file}: {problem}")]
    File {
        /// The name of the file.
        file: String,
        /// The cause and the remedy.
        problem: Message,
    },
    /// The options are wrong for a file.
    #[error("{file}: {problem}")]
    Options {
        /// The name of the file.
        file: String,
        /// The cause and the remedy.
        problem: Message,
    },
    /// A file was read, but its data does not allow the call.
    #[error("{file}: {problem}")]
    Data {
        /// The name of the file.
        file: String,
        /// The cause and the remedy.
        problem: Message,
    },
    /// A model or an index is not as it was written.
    #[error("{file}: the file is damaged: {cause}; copy it again or build it anew")]
    Damaged {
        /// The name of the file.
        file: String,
        /// What gave it away.
        cause: &'static str,
    },
    /// A model or an index was written by a later release.
    #[error("{file}: the file has format {found}, and this nimbl reads format {supported}; upgrade nimbl")]
    Newer {
        /// The name of the file.
        file: String,
        /// The file's format version.
        found: u32,
        /// The newest that this release reads.
        supported: u32,
    },
}

impl Error {
    /// The text, with any options in it left for a front end to word.
    pub fn message(&self) -> Message {
        match self {
            Error::Line { file, line, problem } => message![format!("{file}:{line}: "), problem.clone()],
            Error::File { file, problem } | Error::Options { file, problem } | Error::Data { file, problem } => {
                message![format!("{file}: "), problem.clone()]
            }
            Error::Io { file, action, source }
                if let Some(problem) = source.get_ref().and_then(|cause| cause.downcast_ref::<Message>()) =>
            {
                message![format!("{file}: cannot {action}: "), problem.clone()]
            }
            other => other.to_string().into(),
        }
    }

    pub(crate) fn io(file: impl ToString, action: &'static str) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io {
            file: file.to_string(),
            action,
            source,
        }
    }

    pub(crate) fn file(file: impl ToString, problem: impl Into<Message>) -> Error {
        Error::File {
            file: file.to_string(),
            problem: problem.into(),
        }
    }

    /// What the engine refused about a whole file.
    pub(crate) fn about(file: impl ToString, error: nimbl_engine::Error) -> Error {
        match error {
            nimbl_engine::Error::Options(problem) => Error::Options {
                file: file.to_string(),
                problem,
            },
            nimbl_engine::Error::Data(problem) => Error::Data {
                file: file.to_string(),
                problem,
            },
            other => Error::file(file, other),
        }
    }

    pub(crate) fn line(file: impl ToString, line: u64, problem: impl Into<Message>) -> Error {
        Error::Line {
            file: file.to_string(),
            line,
            problem: problem.into(),
        }
    }
}
