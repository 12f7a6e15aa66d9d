//! TiMBL's instance bases. [`Classifier::load`](crate::Classifier::load) opens them too.

use std::io;
use std::path::{Path, PathBuf};

use nimbl_storage::container::{self, Verify};
pub use nimbl_storage::timbl::{BaseStyle, DataFormat};
use nimbl_storage::timbl::{WeightsFile, read_instance_base, write_instance_base, write_weights};

use crate::files::{FileError, Input, Output, Outputs};
use crate::{EngineError, Error, Hint, Model, Options, Schema, Weighting};

/// Loads an instance base that TiMBL wrote, or opens a nimbl model.
///
/// `adjust` is given the options that the file implies, with the names and the number of the features, and returns the
/// options to use. A pruned base takes its weights from the `.wgt` file beside it, unless the options need none.
/// `format` is that of the data behind the base, if it is known.
pub fn load(
    path: impl AsRef<Path>,
    format: Option<DataFormat>,
    adjust: impl FnOnce(Options, &Schema, usize) -> Result<Options, Error>,
) -> Result<Model, Error> {
    let path = path.as_ref();
    if container::kind_of(path).is_some() {
        let model: Model = container::open(path, Verify::All)?;
        return Ok(model.with_options(&adjust(model.options().clone(), model.schema(), model.width())?)?);
    }
    let mut tree = read_instance_base(Input::open(path)?, format)?;
    let options = adjust(tree.options(), &Schema::default(), tree.width)?;
    let needed = !matches!(options.weighting, Weighting::None | Weighting::Given(_));
    let beside = weights_path(path);
    if tree.pruned && needed && !beside.exists() {
        let remedy = "it is missing, and a pruned base needs it; put it beside the base, or use no weighting";
        let source = io::Error::new(io::ErrorKind::NotFound, remedy);
        return Err(FileError::Io {
            file: beside.display().to_string(),
            action: "open it",
            source,
        }
        .into());
    } else if tree.pruned && beside.exists() {
        let weights = WeightsFile::read(Input::open(beside)?)?;
        if needed {
            weights.weights(&options.weighting, tree.width)?;
        }
        tree.statistics = weights.statistics(tree.width);
    }
    let in_file = |error: EngineError| FileError::File {
        file: path.display().to_string(),
        problem: error.into(),
    };
    Ok(Model::from_tree(&tree, &options).map_err(in_file)?)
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

/// The flag of TiMBL that a hint stands for, if it is about one of TiMBL's data files.
pub fn flag_of(hint: &Hint) -> Option<&'static str> {
    match hint {
        Hint::DataFormat => Some("-F"),
        Hint::FieldLength => Some("-l"),
        Hint::DeclaredFeatures => Some("-N"),
        Hint::ClassField => Some("-T"),
        Hint::ExemplarWeights => Some("-s"),
        Hint::Occurrences => Some("--occurrences"),
        _ => None,
    }
}
