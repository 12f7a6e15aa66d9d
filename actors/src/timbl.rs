//! TiMBL's data formats and side files.

use std::path::{Path, PathBuf};

pub use nimbl_engine::symbolic::{InstanceTree, TreeNode, TreeTally};
use nimbl_storage::container;
pub use nimbl_storage::timbl::*;

use crate::files::{FileError, Input, Output};
use crate::{Classifier, EngineError, Error, Model, Options, Schema, Weighting};

/// Loads an instance base that TiMBL wrote, or opens a nimbl model.
///
/// `adjust` is given the options that the file implies, with the names and the number of the features, and returns the
/// options to use. A pruned base takes its weights from the `.wgt` file beside it, unless the options need none.
/// `format` is that of the data behind the base, if it is known.
pub fn load<E: Into<Error>>(
    path: impl AsRef<Path>,
    format: Option<DataFormat>,
    adjust: impl FnOnce(Options, &Schema, usize) -> Result<Options, E>,
) -> Result<Classifier, Error> {
    let path = path.as_ref();
    if container::kind_of(path).is_some() {
        let saved = Classifier::open(path)?;
        let model = saved.model();
        return saved.with_options(&adjust(model.options().clone(), model.schema(), model.width()).map_err(E::into)?);
    }
    let mut tree = read_instance_base(Input::open(path)?, format)?;
    let options = adjust(tree.options(), &Schema::default(), tree.width).map_err(E::into)?;
    let needed = !matches!(options.weighting, Weighting::None | Weighting::Given(_));
    if tree.pruned && (needed || weights_path(path).exists()) {
        let weights = WeightsFile::read(Input::open(weights_path(path))?)?;
        if needed {
            weights.weights(&options.weighting, tree.width)?;
        }
        tree.statistics = weights.statistics(tree.width);
    }
    let in_file = |error: EngineError| FileError::File { file: path.display().to_string(), problem: error.to_string() };
    Ok(Model::from_tree(&tree, &options).map_err(in_file)?.into())
}

/// Saves a model as an instance base that TiMBL can load, with a `.wgt` file if it is an IGTree.
/// None of the `inputs` is replaced.
pub fn save(model: &Model, path: impl AsRef<Path>, style: BaseStyle, inputs: &[&Path]) -> Result<(), Error> {
    let mut base = Output::create_apart_from(&path, inputs)?;
    base.write_with(|output| write_instance_base(output, model, style))?;
    if model.tree_size().is_some() {
        let mut weights = Output::create_apart_from(weights_path(path.as_ref()), inputs)?;
        weights.write_with(|output| write_weights(output, model))?;
        weights.commit()?;
    }
    Ok(base.commit()?)
}

fn weights_path(base: &Path) -> PathBuf {
    base.with_added_extension("wgt")
}
