//! A named source of bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Error;

/// A file, standard input or any other reader, with the name that messages call it by.
pub struct Input {
    pub(crate) name: String,
    pub(crate) reader: Box<dyn Read + Send>,
    size: Option<u64>,
}

impl Input {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Input, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Input::new("standard input", io::stdin()));
        }
        let file = File::open(path).map_err(Error::io(path.display(), "open it"))?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        Ok(Input { size, ..Input::new(path.display(), file) })
    }

    /// Wraps any reader.
    pub fn new(name: impl ToString, reader: impl Read + Send + 'static) -> Input {
        Input { name: name.to_string(), reader: Box::new(reader), size: None }
    }

    /// The number of bytes, if it is known.
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}
