//! Locks on the files that are to be replaced, so that one change waits for another.
//!
//! The lock is on the old file itself, so there is no lock file to leave behind. Whoever gets it must check that the file
//! still has its name, since the last holder has usually renamed another over it.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::destination::if_present;
use crate::Error;

/// Opens the file that is to be replaced, if there is one. Nothing is written to it, but the system then checks our right
/// to do so, and NFS locks only files that are open for writing.
pub(super) fn open_old(place: &Path) -> io::Result<Option<File>> {
    // Root may open any file, so the mode is checked too.
    if if_present(place.metadata())?.is_some_and(|metadata| metadata.permissions().readonly()) {
        let problem = "it is read-only; make it writable, or use another name";
        return Err(io::Error::new(ErrorKind::PermissionDenied, problem));
    }
    if_present(File::options().write(true).open(place))
}

fn identity(place: &Path) -> io::Result<Option<Handle>> {
    open_old(place)?.map(Handle::from_file).transpose()
}

/// Why files are locked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To read them and replace them by the result.
    Update,
    /// Only to replace them. This needs no lock on a file system that has none, where no update can be under way.
    Replace,
}

/// Some places, each with the locked file that was there, if any.
#[derive(Default)]
pub(super) struct Locks(Vec<(PathBuf, Option<Handle>)>);

impl Locks {
    /// Locks the files at these named places, but for those that are `held` already.
    ///
    /// It keeps none of them while it waits for another, so jobs that want the same files cannot deadlock.
    pub fn take(places: &[(&str, &Path)], held: &[&Locks], purpose: Purpose) -> Result<Locks, Error> {
        'attempt: loop {
            let mut locks = Locks::default();
            for &(name, place) in places {
                let failure = |source| Error::io(name, "replace it")(source);
                let file = identity(place).map_err(failure)?;
                let is_held = |file| locks.holds(file) || held.iter().any(|locks| locks.holds(file));
                if let Some(file) = &file {
                    if is_held(file) {
                        continue;
                    }
                    match file.as_file().try_lock() {
                        Err(TryLockError::WouldBlock) => {
                            drop(locks);
                            wait_for(file.as_file()).map_err(Error::io(name, "lock it"))?;
                            continue 'attempt;
                        }
                        Err(TryLockError::Error(source)) if purpose == Purpose::Update => {
                            return Err(Error::io(name, "lock it")(source));
                        }
                        _ => {}
                    }
                }
                locks.0.push((place.into(), file));
                if locks.was_replaced(place).map_err(failure)? {
                    continue 'attempt;
                }
            }
            return Ok(locks);
        }
    }

    fn holds(&self, file: &Handle) -> bool {
        self.0.iter().any(|(_, locked)| locked.as_ref() == Some(file))
    }

    /// Whether this place was locked, and no longer has the file that it had then.
    pub fn was_replaced(&self, place: &Path) -> io::Result<bool> {
        match self.0.iter().find(|(locked, _)| locked == place) {
            Some((_, file)) => Ok(identity(place)? != *file),
            None => Ok(false),
        }
    }
}

fn wait_for(file: &File) -> io::Result<()> {
    match file.lock() {
        // A signal that the program handles only cuts the wait short, and the caller tries again.
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
        outcome => outcome.and_then(|()| file.unlock()),
    }
}

impl Drop for Locks {
    /// Closing the files would not release them while a child of `fork` has them open too.
    fn drop(&mut self) {
        for file in self.0.iter().filter_map(|(_, file)| file.as_ref()) {
            _ = file.as_file().unlock();
        }
    }
}
