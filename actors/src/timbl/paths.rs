//! The names of the files that a run reads and writes.

use std::path::{Path, PathBuf};

use crate::{Algorithm, Options};
use nimbl_storage::timbl::weighting_name;

use super::Settings;

impl Settings {
    /// Where a data file is: in the folder of `-P`, unless its name has a folder.
    pub(super) fn input_path(&self, file: &Path) -> PathBuf {
        let bare = file.parent() == Some(Path::new("")) && file != Path::new("-");
        self.files
            .input_folder
            .as_ref()
            .filter(|_| bare)
            .map_or_else(|| file.into(), |folder| folder.join(file))
    }

    /// Where an output goes: in the folder of `-O`, if there is one.
    pub(super) fn in_output_folder(&self, file: PathBuf) -> PathBuf {
        self.files
            .output_folder
            .as_ref()
            .zip(file.file_name())
            .map(|(folder, name)| folder.join(name))
            .unwrap_or(file)
    }

    /// The output file for a test file: that of `-o`, or TiMBL's default name.
    pub(super) fn output_path(&self, test: &Path, options: &Options, leave_one_out: bool) -> PathBuf {
        let typed = |flag: &str| self.typed.get(flag).cloned();
        let algorithm = match self.learning.algorithm.unwrap_or(options.algorithm) {
            _ if leave_one_out => "LOO".into(),
            Algorithm::IgTree => "IGTree".into(),
            Algorithm::Tribl => format!("TRIBL-{}", options.tribl_depth),
            other => other.to_string().to_uppercase(),
        };
        let mut parts = vec![algorithm];
        let weighting = weighting_name(&options.weighting).to_string();
        if options.algorithm == Algorithm::IgTree {
            parts.push(weighting);
        } else {
            parts.push(typed("m").unwrap_or("O".into()));
            parts.extend(typed("L").map(|least| format!("L{least}")));
            parts.extend([weighting, format!("k{}", typed("k").unwrap_or("1".into()))]);
            parts.extend(typed("d"));
        }
        parts.extend((self.learning.exact_match == Some(true)).then(|| "X".into()));
        let default = || test.with_added_extension(parts.join(".") + ".out");
        self.in_output_folder(self.files.output.clone().unwrap_or_else(default))
    }
}
