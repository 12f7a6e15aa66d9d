//! nimbl beside the installed TiMBL.

mod caps;
mod case;
mod differential;
mod excuses;
mod oracle;
mod pipelines;
mod spelling;

use std::process::Command;

use crate::support::Folder;

/// Runs TiMBL, whose exit status says little. Returns its standard output and standard error.
fn timbl(folder: &Folder, flags: &str) -> (String, String) {
    let run = Command::new("timbl")
        .args(flags.split_whitespace())
        .current_dir(folder.path(""))
        .output();
    let output = run.expect("timbl is installed");
    (
        String::from_utf8_lossy(&output.stdout).into(),
        String::from_utf8_lossy(&output.stderr).into(),
    )
}
