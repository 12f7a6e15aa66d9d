//! What TiMBL does with its flags: learn or load, save, and test.

use std::io::Write;
use std::path::Path;

use nimbl_storage::timbl::read_list;

use super::evaluation::{cross_validate, leave_one_out};
use super::log::Log;
use super::output::Written;
use super::{Session, Settings};
use crate::evaluation::Report;
use crate::files::{FileError, Input};
use crate::{EngineError, Error};

/// What `-t` asks for.
enum Testing<'a> {
    Nothing,
    File(&'a Path),
    /// `@FILE`, which has the flags of one test on each line.
    List(&'a Path),
    LeaveOneOut,
    CrossValidation,
}

impl Testing<'_> {
    fn of(settings: &Settings) -> Testing<'_> {
        let Some(path) = &settings.files.test else {
            return Testing::Nothing;
        };
        match path.to_str().unwrap_or_default() {
            "leave_one_out" => Testing::LeaveOneOut,
            "cross_validate" => Testing::CrossValidation,
            name => match name.strip_prefix('@') {
                Some(list) => Testing::List(Path::new(list)),
                None => Testing::File(path),
            },
        }
    }
}

/// Does all that the settings ask for, as the `timbl` command would. The log and the summary go to `log`.
/// Returns a report for each test or fold.
pub fn run(settings: &Settings, log: &mut dyn Write) -> Result<Vec<Report>, Error> {
    let mut written = Written::start(settings)?;
    let log = &mut Log { settings, output: log };
    let reports = match Testing::of(settings) {
        Testing::LeaveOneOut => vec![leave_one_out(settings, &mut written, log)?],
        Testing::CrossValidation => cross_validate(settings, &mut written, log)?,
        testing => train_and_test(settings, testing, &mut written, log)?,
    };
    written.commit()?;
    Ok(reports)
}

fn train_and_test(
    settings: &Settings,
    testing: Testing<'_>,
    written: &mut Written,
    log: &mut Log<'_>,
) -> Result<Vec<Report>, Error> {
    // A missing test file should not come to light only after training.
    if let Testing::File(test) = testing
        && !settings.input_path(test).exists()
    {
        Input::open(settings.input_path(test))?;
    }
    let mut session = Session::start(settings)?;
    if settings.prune {
        session.classifier = session.classifier.model().pruned_in_own_order()?.into();
    }
    log.model(&session.classifier.model())?;
    written.save(&session.classifier.model(), session.layout, log)?;
    match testing {
        Testing::File(test) if !settings.prune => Ok(vec![session.write_test(settings, test, written, log.output)?]),
        Testing::List(list) if !settings.prune => test_listed(session, settings.clone(), list, written, log.output),
        _ => Ok(Vec::new()),
    }
}

/// Runs the test on each line of a file of flags. Options stay in force for the lines that follow.
fn test_listed(
    mut session: Session,
    mut settings: Settings,
    list: &Path,
    written: &mut Written,
    log: &mut dyn Write,
) -> Result<Vec<Report>, Error> {
    let mut reports = Vec::new();
    for (line, flags) in read_list(Input::open(list)?)? {
        let at_line = |error: EngineError| FileError::Line {
            file: list.display().to_string(),
            line,
            problem: error.into(),
        };
        settings.files.test = None;
        settings.files.output = None;
        settings.typed.clear();
        settings
            .amend(flags.split_whitespace().map(Into::into))
            .map_err(at_line)?;
        let Some(test) = &settings.files.test else {
            return Err(at_line(EngineError::options("name a test file with -t")).into());
        };
        if let Some(weights) = &settings.files.weights {
            written.before_reading(weights)?;
        }
        let model = session.classifier.model();
        let options = settings.options(model.options().clone(), model.width())?;
        session.classifier = session.classifier.with_options(&options)?;
        session.layout.format = settings.layout.format.or(session.layout.format);
        reports.push(session.write_test(&settings, test, written, log)?);
    }
    Ok(reports)
}
