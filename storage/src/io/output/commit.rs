//! Puts drafts in their places. All else that can fail is done for all of them before the first is renamed.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempPath;

use super::draft::Draft;
use super::interruption::uninterrupted;
use super::locks::{Locks, Purpose};
use crate::Error;

/// Commits drafts, each with the name that messages call it by.
pub(super) fn commit(drafts: &[(String, Draft)]) -> Result<(), Error> {
    // The slow part comes first, while nobody waits for our locks and Ctrl-C still acts at once.
    for (name, draft) in drafts {
        draft.file.sync_data().map_err(Error::io(name, "write it"))?;
    }
    let places: Vec<_> = drafts
        .iter()
        .map(|(name, draft)| (name.as_str(), draft.place.as_path()))
        .collect();
    let held: Vec<_> = drafts.iter().map(|(_, draft)| &*draft.held).collect();
    let _locks = Locks::take(&places, &held, Purpose::Replace)?;
    uninterrupted(|| replace_all(drafts))?;
    for (name, draft) in drafts {
        // A folder that we may write but not read cannot be synced.
        if let Ok(folder) = File::open(draft.folder()) {
            folder.sync_all().map_err(Error::io(name, "sync its folder"))?;
        }
    }
    Ok(())
}

fn replace_all(drafts: &[(String, Draft)]) -> Result<(), Error> {
    let named = drafts
        .iter()
        .map(|(name, draft)| draft.name().map_err(Error::io(name, "write it")));
    let temporaries = named.collect::<Result<Vec<_>, _>>()?;
    for (name, draft) in drafts {
        // `mv` takes no lock.
        if draft
            .held
            .was_replaced(&draft.place)
            .map_err(Error::io(name, "replace it"))?
        {
            return Err(Error::file(
                name,
                "another program replaced it during this update; run the update again",
            ));
        }
    }
    let mut replaced = Vec::new();
    for ((name, draft), temporary) in drafts.iter().zip(temporaries) {
        let is_last = replaced.len() + 1 == drafts.len();
        match replace(temporary, &draft.place, is_last) {
            Ok(former) => replaced.push((former, &draft.place)),
            // A rename can still be refused, as for another user's file in a sticky folder.
            Err(source) => {
                for (former, place) in replaced.into_iter().rev() {
                    former.restore(place);
                }
                return Err(Error::io(name, "replace it")(source));
            }
        }
    }
    Ok(())
}

/// What was in a place before a draft took it.
enum Former {
    Nothing,
    /// The old file, under a temporary name that is removed on drop.
    #[cfg(target_os = "linux")]
    Kept(TempPath),
    Gone,
}

impl Former {
    /// Does what it can. The error to report is the one that made this necessary.
    fn restore(self, place: &Path) {
        match self {
            Former::Nothing => _ = fs::remove_file(place),
            #[cfg(target_os = "linux")]
            Former::Kept(old) => _ = old.persist(place),
            Former::Gone => {}
        }
    }
}

/// Renames a temporary file. Unless it is the last, the old file is kept if the file system can exchange two names.
fn replace(temporary: TempPath, place: &Path, is_last: bool) -> io::Result<Former> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};

        if !is_last && renameat_with(CWD, &*temporary, CWD, place, RenameFlags::EXCHANGE).is_ok() {
            return Ok(Former::Kept(temporary));
        }
    }
    let former = if is_last || place.exists() {
        Former::Gone
    } else {
        Former::Nothing
    };
    temporary.persist(place)?;
    Ok(former)
}
