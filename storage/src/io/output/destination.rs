//! Where the path of an output leads.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[cfg(unix)]
use super::descriptor::Descriptor;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    StandardOutput,
    #[cfg(unix)]
    Descriptor(Descriptor),
    /// A device, a named pipe, or anything else that is no regular file.
    Device(PathBuf),
    /// The one spelling, absolute and without links, of all paths to a regular file. It need not exist yet.
    File(PathBuf),
}

impl Destination {
    /// Follows links one at a time, since the last may dangle, and any may be an open descriptor.
    pub fn of(path: &Path) -> io::Result<Destination> {
        if path == Path::new("-") {
            return Ok(Destination::StandardOutput);
        }
        // The system has the first word, on loops and on links that it protects against being followed.
        let is_device = if_present(fs::metadata(path))?.is_some_and(|metadata| !metadata.is_file());
        let mut next = path.to_path_buf();
        for _ in 0..=MOST_LINKS {
            let (folder, name) = split(&next)?;
            let place = folder.join(name);
            #[cfg(unix)]
            if let Some(descriptor) = Descriptor::at(&place) {
                return Ok(Destination::Descriptor(descriptor));
            }
            if !place.is_symlink() {
                return Ok(if is_device {
                    Destination::Device(place)
                } else {
                    Destination::File(place)
                });
            }
            next = folder.join(fs::read_link(&place)?);
        }
        Err(io::Error::other("its links form a loop; remove one of them"))
    }
}

/// The canonical folder of a path, and the name in it.
fn split(path: &Path) -> io::Result<(PathBuf, &Path)> {
    // `file_name` overlooks a final `/` or `/.`, which only a folder may have.
    let name = path
        .file_name()
        .filter(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
    match (path.parent(), name) {
        (Some(folder), Some(name)) => Ok((fs::canonicalize(Path::new(".").join(folder))?, Path::new(name))),
        _ => Err(io::Error::new(
            ErrorKind::IsADirectory,
            "it names a folder; name a file",
        )),
    }
}

/// Turns the error for a missing file into `None`.
pub(super) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
