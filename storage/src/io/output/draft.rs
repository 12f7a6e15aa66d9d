//! The new contents of a file. They have no name until the commit, so nothing is left of them if the process ends.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{Builder, TempPath};

#[cfg(unix)]
use super::access;
use super::interruption::uninterrupted;
use super::locks::{Locks, open_old};

/// A temporary name does not contain the final one, which may already be as long as a name can be.
const PREFIX: &str = ".nimbl-";

/// An empty file without a name. Where there is no `O_TMPFILE`, it has one for an instant.
pub(crate) fn unnamed_file(folder: &Path) -> io::Result<File> {
    uninterrupted(|| tempfile::tempfile_in(folder))
}

pub(super) struct Draft {
    pub file: File,
    /// Where it will go.
    pub place: PathBuf,
    /// The locks that its job took before reading.
    pub held: Arc<Locks>,
}

impl Draft {
    pub fn new(place: PathBuf, held: Arc<Locks>) -> io::Result<Draft> {
        let old = open_old(&place)?;
        let draft = Draft {
            file: unnamed_file(folder_of(&place))?,
            place,
            held,
        };
        // The commit does this again. Doing it now brings a refusal before the work rather than after it.
        inherit(old.as_ref(), &draft.file)?;
        Ok(draft)
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.place)
    }

    /// Puts the contents on disk under a temporary name beside their place, with the access of the file that is there.
    pub fn name(&self) -> io::Result<TempPath> {
        let old = open_old(&self.place)?;
        #[cfg(target_os = "linux")]
        {
            inherit(old.as_ref(), &self.file)?;
            // Only a file that was made with `O_TMPFILE` can be linked, and only where `/proc` is mounted.
            if let Ok(name) = self.link() {
                // Btrfs ignores the sync of a file that has no name.
                self.file.sync_all()?;
                return Ok(name);
            }
        }
        self.copy(old.as_ref())
    }

    #[cfg(target_os = "linux")]
    fn link(&self) -> io::Result<TempPath> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, linkat};

        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        Ok(Builder::new()
            .prefix(PREFIX)
            .make_in(self.folder(), link)?
            .into_temp_path())
    }

    fn copy(&self, old: Option<&File>) -> io::Result<TempPath> {
        let mut builder = Builder::new();
        // A replacement starts private. A new file gets what the umask or the folder's default ACL leaves of this mode.
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let (mut copy, name) = builder.prefix(PREFIX).tempfile_in(self.folder())?.into_parts();
        let mut contents = &self.file;
        contents.rewind()?;
        io::copy(&mut contents, &mut copy)?;
        inherit(old, &copy)?;
        copy.sync_all()?;
        Ok(name)
    }
}

fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

fn inherit(old: Option<&File>, new: &File) -> io::Result<()> {
    match old {
        None => Ok(()),
        #[cfg(unix)]
        Some(old) => access::copy(old, new),
        #[cfg(not(unix))]
        Some(old) => new.set_permissions(old.metadata()?.permissions()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, Permissions};
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied_with_the_right_access() {
        let folder = tempfile::tempdir().unwrap();
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let old = folder.path().join("old");
        let usual = folder.path().join("usual");
        File::create(&old)
            .unwrap()
            .set_permissions(Permissions::from_mode(0o604))
            .unwrap();
        File::create(&usual).unwrap();
        for (place, expected) in [(old, 0o604), (folder.path().join("new"), mode(&usual))] {
            // This is what `unnamed_file` gives without `O_TMPFILE`: a private file whose name was removed.
            let mut file = Builder::new().tempfile_in(&folder).unwrap().into_file();
            file.write_all(b"contents").unwrap();
            let name = Draft {
                file,
                place,
                held: Arc::default(),
            }
            .name()
            .unwrap();
            assert_eq!(fs::read(&name).unwrap(), b"contents");
            assert_eq!(mode(&name), expected);
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
