//! TiMBL's instance bases. [`Classifier::load`](crate::Classifier::load) opens them too.

use std::io;
use std::path::{Path, PathBuf};

use nimbl_engine::symbolic::InstanceTree;
use nimbl_storage::container::{self, Verify};
use nimbl_storage::timbl::{BaseStyle, DataFormat};
use nimbl_storage::timbl::{WeightsFile, read_instance_base, write_instance_base, write_weights};

use crate::files::{FileError, Input, Output, Outputs};
use crate::{EngineError, Error, GivenOptions, Model, Options, Schema, Weighting};

/// Loads an instance base that TiMBL wrote, or opens a nimbl model.
///
/// The `given` options go over those that the file implies. A pruned base takes its weights from the `.wgt` file beside
/// it, unless the options need none. `format` is that of the data behind the base, if it is known.
pub fn load(path: impl AsRef<Path>, format: Option<DataFormat>, given: &GivenOptions) -> Result<Model, Error> {
    let base = Base::open(path.as_ref(), format)?;
    let options = given.apply(base.options(), &base.schema(), base.width())?;
    base.into_model(&options)
}

/// A file that has been read, and waits for the options that make it a model.
pub(super) enum Base {
    Model(Box<Model>),
    Tree(Box<InstanceTree>, PathBuf),
}

impl Base {
    pub fn open(path: &Path, format: Option<DataFormat>) -> Result<Base, Error> {
        if container::kind_of(path).is_some() {
            return Ok(Base::Model(Box::new(container::open(path, Verify::All)?)));
        }
        let tree = read_instance_base(Input::open(path)?, format)?;
        Ok(Base::Tree(Box::new(tree), path.into()))
    }

    /// The options that the file implies.
    pub fn options(&self) -> Options {
        match self {
            Base::Model(model) => model.options().clone(),
            Base::Tree(tree, _) => tree.options(),
        }
    }

    fn schema(&self) -> Schema {
        match self {
            Base::Model(model) => model.schema().clone(),
            Base::Tree(..) => Schema::default(),
        }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match self {
            Base::Model(model) => model.width(),
            Base::Tree(tree, _) => tree.width,
        }
    }

    pub fn into_model(self, options: &Options) -> Result<Model, Error> {
        match self {
            Base::Model(model) => Ok(model.with_options(options)?),
            Base::Tree(mut tree, path) => {
                if tree.pruned {
                    read_weights(&mut tree, &weights_path(&path), &options.weighting)?;
                }
                let in_file = |error: EngineError| FileError::File {
                    file: path.display().to_string(),
                    problem: error.into(),
                };
                Ok(Model::from_tree(&tree, options).map_err(in_file)?)
            }
        }
    }
}

/// Gives a pruned tree the statistics in its weights file, since it has no instances to compute them from.
fn read_weights(tree: &mut InstanceTree, path: &Path, weighting: &Weighting) -> Result<(), FileError> {
    let is_needed = !matches!(weighting, Weighting::None | Weighting::Given(_));
    if path.exists() {
        let weights = WeightsFile::read(Input::open(path)?)?;
        if is_needed {
            // This fails if the file lacks the weighting.
            weights.weights(weighting, tree.width)?;
        }
        tree.statistics = weights.statistics(tree.width);
    } else if is_needed {
        let remedy = "it is missing, and a pruned base needs it; put it beside the base, or use no weighting";
        return Err(FileError::Io {
            file: path.display().to_string(),
            action: "open it",
            source: io::Error::new(io::ErrorKind::NotFound, remedy),
        });
    }
    Ok(())
}

/// Saves a model as an instance base that TiMBL can load, with a `.wgt` file if it is an IGTree.
pub fn save(model: &Model, path: impl AsRef<Path>, style: BaseStyle, outputs: &mut Outputs) -> Result<(), Error> {
    Ok(Output::commit_all(prepare(model, path, style, outputs)?)?)
}

/// Writes the files of [`save`], and leaves them to be committed with others by [`Output::commit_all`].
pub fn prepare(
    model: &Model,
    path: impl AsRef<Path>,
    style: BaseStyle,
    outputs: &mut Outputs,
) -> Result<Vec<Output>, Error> {
    let base = outputs.prepare(&path, |output| write_instance_base(output, model, style))?;
    if model.tree_size().is_none() {
        return Ok(vec![base]);
    }
    let weights = outputs.prepare(weights_path(path.as_ref()), |output| write_weights(output, model))?;
    // The base is renamed last, so whoever finds the new one finds its weights too.
    Ok(vec![weights, base])
}

/// The file beside a pruned base that holds its weights.
pub fn weights_path(base: &Path) -> PathBuf {
    base.with_added_extension("wgt")
}
