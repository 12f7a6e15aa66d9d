//! Outputs, which are either replaced whole or left as they were.
//!
//! `destination` follows a path to a file, a device or an open `descriptor`. The last two are written as they are. A file
//! is written as a `draft` without a name, which gets the old file's `access`. `commit` takes the `locks` on the old
//! files and puts the drafts in their places, and `interruption` makes Ctrl-C wait for that.
//! `job` keeps the outputs of one job apart from its inputs and from each other.

#[cfg(unix)]
mod access;
mod commit;
#[cfg(unix)]
mod descriptor;
mod destination;
mod draft;
mod interruption;
mod job;
mod locks;

use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use destination::Destination;
use draft::Draft;
pub(crate) use draft::unnamed_file;
pub use interruption::{DeferredSignals, wait_for_commits};
pub use job::Outputs;
use locks::Locks;

use crate::Error;

const BUFFER: usize = 1 << 16;

enum Target {
    File(Draft),
    /// A pipe, a terminal, a device or an open descriptor, which cannot be replaced.
    Stream(Box<dyn Write + Send>),
}

/// A file or a stream being written. A file takes its new contents only at [`Output::commit`].
pub struct Output {
    name: String,
    writer: BufWriter<Target>,
}

impl Output {
    /// Starts a file, or writes to standard output if the path is `-`.
    ///
    /// Links are followed to their end. A device or an open descriptor is written as it is. A file that exists keeps its
    /// group and permissions, and is refused if it cannot or if it is read-only.
    pub fn create(path: impl AsRef<Path>) -> Result<Output, Error> {
        Outputs::default().create(path)
    }

    /// Wraps any writer.
    pub fn new(name: impl ToString, writer: impl Write + Send + 'static) -> Output {
        Output {
            name: name.to_string(),
            writer: BufWriter::with_capacity(BUFFER, Target::Stream(Box::new(writer))),
        }
    }

    /// Starts an output of a job that already holds these locks.
    fn open(name: &str, destination: Destination, held: Arc<Locks>) -> io::Result<Output> {
        let target = match destination {
            Destination::StandardOutput => Target::Stream(Box::new(io::stdout())),
            #[cfg(unix)]
            Destination::Descriptor(descriptor) => Target::Stream(Box::new(descriptor.open()?)),
            Destination::Device(path) => Target::Stream(Box::new(OpenOptions::new().write(true).open(path)?)),
            Destination::File(place) => Target::File(Draft::new(place, held)?),
        };
        Ok(Output {
            name: name.into(),
            writer: BufWriter::with_capacity(BUFFER, target),
        })
    }

    fn draft(&self) -> Option<&Draft> {
        match self.writer.get_ref() {
            Target::File(draft) => Some(draft),
            Target::Stream(_) => None,
        }
    }

    /// The folder that the file will be in. A stream has none.
    pub fn folder(&self) -> Option<&Path> {
        self.draft().map(Draft::folder)
    }

    /// Whether committing this output changes what is read at `path`.
    pub fn will_replace(&self, path: impl AsRef<Path>) -> bool {
        match (self.draft(), Destination::of(path.as_ref())) {
            (Some(draft), Ok(Destination::File(place))) => draft.place == place,
            _ => false,
        }
    }

    /// Runs `write` on this output, and names the file in any error.
    pub fn write_with(&mut self, write: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<(), Error> {
        write(self).map_err(|source| self.failure(source))
    }

    /// Names the file in an error that writing met.
    pub(crate) fn failure(&self, source: io::Error) -> Error {
        Error::io(&self.name, "write it")(source)
    }

    /// Makes all that was written final. It waits for any update of the old file to end.
    pub fn commit(self) -> Result<(), Error> {
        Output::commit_all([self])
    }

    /// Commits the outputs of one job together: if one of them cannot be written, no file is replaced.
    pub fn commit_all(outputs: impl IntoIterator<Item = Output>) -> Result<(), Error> {
        let mut drafts = Vec::new();
        for mut output in outputs {
            output.write_with(Output::flush)?;
            if let Target::File(draft) = output.writer.into_parts().0 {
                drafts.push((output.name, draft));
            }
        }
        commit::commit(&drafts)
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Target::File(draft) => draft.file.write(bytes),
            Target::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Target::File(draft) => draft.file.flush(),
            Target::Stream(stream) => stream.flush(),
        }
    }
}
