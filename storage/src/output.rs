//! A destination that is either replaced whole or left as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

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

    /// Wraps any writer.
    pub fn new(name: impl ToString, writer: impl Write + Send + 'static) -> Output {
        Output { name: name.to_string(), writer: BufWriter::with_capacity(BUFFER, Target::Stream(Box::new(writer))) }
    }

    /// Runs `write` on this output, and names the file in any error.
    pub fn write_with(&mut self, write: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<(), Error> {
        write(self).map_err(|source| self.failure(source))
    }

    /// Names the file in an error that writing met.
    pub(crate) fn failure(&self, source: io::Error) -> Error {
        Error::io(&self.name, "write it")(source)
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

/// The outputs of one job. None may replace an input or another output, under whatever name or redirection.
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<Handle>,
    /// The files that outputs will replace, and the places of all outputs but devices.
    replaced: Vec<Handle>,
    places: Vec<PathBuf>,
}

impl Outputs {
    /// For a job that reads these files, in which `-` is standard input.
    pub fn apart_from(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Outputs {
        let inputs = inputs.into_iter().filter_map(|input| regular_file(input.as_ref(), Handle::stdin)).collect();
        Outputs { inputs, replaced: Vec::new(), places: Vec::new() }
    }

    /// Starts one more output, as [`Output::create`] does.
    pub fn create(&mut self, path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        let (file, place) = (regular_file(path, Handle::stdout), place_of(path));
        let name = if path == Path::new("-") { "standard output".into() } else { path.to_string_lossy() };
        let refuse = |problem: &str| Err(Error::Options { file: name.to_string(), problem: problem.into() });
        if file.as_ref().is_some_and(|file| self.inputs.contains(file)) {
            return refuse("the output would replace an input; give it another name");
        } else if file.as_ref().is_some_and(|file| self.replaced.contains(file))
            || place.as_ref().is_some_and(|place| self.places.contains(place))
        {
            return refuse("two outputs would go to the same place; give each a file of its own");
        }
        self.replaced.extend(file);
        self.places.extend(place);
        Output::create(path)
    }

    /// Writes a whole file.
    pub fn write(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> Result<(), Error> {
        let mut output = self.create(path)?;
        output.write_with(write)?;
        output.commit()
    }
}

/// One spelling for all paths to a file, which need not exist yet. A device has none, since it can take several outputs.
fn place_of(path: &Path) -> Option<PathBuf> {
    match fs::metadata(path) {
        _ if path == Path::new("-") => Some(path.into()),
        Ok(metadata) => fs::canonicalize(path).ok().filter(|_| metadata.is_file()),
        Err(_) => Some(fs::canonicalize(Path::new(".").join(path).parent()?).ok()?.join(path.file_name()?)),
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
