//! A destination that is either replaced whole or left as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::Error;

const BUFFER: usize = 1 << 16;

enum Target {
    File(AtomicWriteFile),
    /// A pipe, a terminal or a device, which cannot be replaced.
    Stream(Box<dyn Write + Send>),
}

/// A file or a stream being written. A file takes its new contents only at [`Output::commit`].
pub struct Output {
    name: String,
    writer: BufWriter<Target>,
}

impl Output {
    /// Starts a file, or writes to standard output if the path is `-`.
    pub fn create(path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Output::new("standard output", io::stdout()));
        }
        let target = if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            OpenOptions::new().write(true).open(path).map(|device| Target::Stream(Box::new(device)))
        } else {
            // Through a link, it is the file behind it that is replaced.
            AtomicWriteFile::open(fs::canonicalize(path).as_deref().unwrap_or(path)).map(Target::File)
        };
        let target = target.map_err(Error::io(path.display(), "create it"))?;
        Ok(Output { name: path.display().to_string(), writer: BufWriter::with_capacity(BUFFER, target) })
    }

    /// As [`Output::create`], but refuses any of the `inputs`, under whatever name or redirection.
    pub fn create_apart_from(path: impl AsRef<Path>, inputs: &[&Path]) -> Result<Output, Error> {
        let path = path.as_ref();
        let file = regular_file(path, Handle::stdout);
        if file.is_some() && inputs.iter().any(|input| regular_file(input, Handle::stdin) == file) {
            let name = if path == Path::new("-") { "standard output".into() } else { path.to_string_lossy() };
            return Err(Error::file(name, "the output would replace an input; give it another name"));
        }
        Output::create(path)
    }

    /// Wraps any writer.
    pub fn new(name: impl ToString, writer: impl Write + Send + 'static) -> Output {
        Output { name: name.to_string(), writer: BufWriter::with_capacity(BUFFER, Target::Stream(Box::new(writer))) }
    }

    /// Runs `write` on this output, and names the file in any error.
    pub fn write_with(&mut self, write: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<(), Error> {
        write(self).map_err(|source| Error::io(&self.name, "write it")(source))
    }

    /// Makes all that was written final.
    pub fn commit(mut self) -> Result<(), Error> {
        self.write_with(Output::flush)?;
        match self.writer.into_parts().0 {
            Target::File(file) => file.commit().map_err(Error::io(self.name, "write it")),
            Target::Stream(_) => Ok(()),
        }
    }
}

/// The identity of the file at a path, or of the `standard` stream for `-`, unless it is a pipe or a device.
fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    let handle =
        if path == Path::new("-") { standard() } else { Handle::from_path(Some(path).filter(|path| path.is_file())?) };
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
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
            Target::File(file) => file.write(bytes),
            Target::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Target::File(file) => file.flush(),
            Target::Stream(stream) => stream.flush(),
        }
    }
}
