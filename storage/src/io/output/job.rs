//! The outputs of one job, and the files that it reads.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use super::locks::{Locks, Purpose};
use super::{Destination, Output};
use crate::Error;

/// The outputs of one job. None may replace an input or another output, under whatever name or redirection.
#[derive(Clone, Default)]
pub struct Outputs {
    inputs: Vec<Arc<Handle>>,
    /// The saved files that are being updated. An output may replace one, but not write into it.
    updated: Vec<Arc<Handle>>,
    /// The files that outputs write or will replace, and the places of all outputs but devices and descriptors.
    taken: Vec<Arc<Handle>>,
    places: Vec<PathBuf>,
    locks: Arc<Locks>,
}

impl Outputs {
    /// For a job that reads these files, in which `-` is standard input.
    pub fn apart_from(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Outputs {
        Outputs::default().also_apart_from(inputs)
    }

    /// Adds files that the job reads.
    pub fn also_apart_from(mut self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Outputs {
        self.inputs.extend(
            inputs
                .into_iter()
                .filter_map(|input| regular_file(input.as_ref(), Handle::stdin)),
        );
        self
    }

    /// For a job that reads the `saved` files and writes its `results`, which may replace them. Call it before reading.
    ///
    /// It waits for other changes to the results' files, and makes later ones wait until this value and its outputs are
    /// gone. That includes a save by this thread that does not go through [`Outputs::create`], which would never end.
    pub fn updating(mut self, saved: &[&Path], results: &[&Path]) -> Result<Outputs, Error> {
        let mut files = Vec::new();
        for path in results {
            let name = name_of(path);
            if let Destination::File(place) = Destination::of(path).map_err(Error::io(&name, "create it"))? {
                files.push((name, place));
            }
        }
        let places: Vec<_> = files
            .iter()
            .map(|(name, place)| (name.as_str(), place.as_path()))
            .collect();
        // A second call replaces the locks of the first, rather than waiting for them.
        self.locks = Arc::default();
        self.locks = Arc::new(Locks::take(&places, &[], Purpose::Update)?);
        self.updated = saved
            .iter()
            .filter_map(|path| regular_file(path, Handle::stdin))
            .collect();
        Ok(self)
    }

    /// Starts one more output, as [`Output::create`] does.
    pub fn create(&mut self, path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        let name = name_of(path);
        let failure = |source| Error::io(&name, "create it")(source);
        let destination = Destination::of(path).map_err(failure)?;
        let place = match &destination {
            Destination::StandardOutput => Some(path.to_path_buf()),
            Destination::File(place) => Some(place.clone()),
            // A device can take several outputs.
            _ => None,
        };
        let file = regular_file(path, Handle::stdout);
        let is_among = |files: &[Arc<Handle>]| file.as_ref().is_some_and(|file| files.contains(file));
        let refuse = |problem: &str| {
            Err(Error::Options {
                file: name.clone(),
                problem: problem.into(),
            })
        };
        if is_among(&self.inputs) {
            return refuse("the output would replace an input; give it another name");
        } else if is_among(&self.updated) && !matches!(destination, Destination::File(_)) {
            return refuse("the output would be written into the file that is being updated; name the file itself");
        } else if is_among(&self.taken) || place.as_ref().is_some_and(|place| self.places.contains(place)) {
            return refuse("two outputs would go to the same place; give each a file of its own");
        }
        let output = Output::open(&name, destination, Arc::clone(&self.locks)).map_err(failure)?;
        if let Some(draft) = output.draft() {
            // A later output could name the draft's own descriptor.
            self.taken.push(Arc::new(
                draft.file.try_clone().and_then(Handle::from_file).map_err(failure)?,
            ));
        }
        self.taken.extend(file);
        self.places.extend(place);
        Ok(output)
    }

    /// Writes a whole file, and leaves it to be committed with the others by [`Output::commit_all`].
    pub fn prepare(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> Result<Output, Error> {
        let mut output = self.create(path)?;
        output.write_with(write)?;
        output.write_with(io::Write::flush)?;
        Ok(output)
    }

    /// Writes a whole file, and commits it at once.
    pub fn write(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.prepare(path, write)?.commit()
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "standard output".into()
    } else {
        path.display().to_string()
    }
}

/// The identity of the file at a path, or of the `standard` stream for `-`, unless it is a pipe or a device.
fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Arc<Handle>> {
    let handle = if path == Path::new("-") {
        standard()
    } else {
        Handle::from_path(Some(path).filter(|path| path.is_file())?)
    };
    handle
        .ok()
        .filter(|handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
        .map(Arc::new)
}
