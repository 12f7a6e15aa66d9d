//! The lines of TiMBL's log that scripts look for, and its summary.

use std::fmt::Arguments;
use std::io::{self, BufWriter, Write};

use crate::evaluation::Report;
use crate::files::FileError;
use crate::{Error, Model};
use nimbl_storage::timbl::{DataFormat, General, write_summary};

use super::Settings;

/// Where the log goes. `+v s` leaves only the summary.
pub struct Log<'a> {
    pub settings: &'a Settings,
    pub output: &'a mut dyn Write,
}

impl Log<'_> {
    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let mut output = BufWriter::new(&mut *self.output);
        match write(&mut output).and_then(|()| output.flush()) {
            // A reader such as `head` that has seen enough is no reason to leave the files unwritten.
            Err(source) if source.kind() != io::ErrorKind::BrokenPipe => Err(FileError::Io {
                file: "the log".into(),
                action: "write it",
                source,
            }
            .into()),
            _ => Ok(()),
        }
    }

    pub fn say(&mut self, line: Arguments<'_>) -> Result<(), Error> {
        if self.settings.silent {
            Ok(())
        } else {
            self.write(|output| writeln!(output, "{line}"))
        }
    }

    pub fn model(&mut self, model: &Model) -> Result<(), Error> {
        self.say(format_args!("Number of Features: {}", model.width()))?;
        self.say(format_args!("Lines of data     : {}", model.instances()))?;
        self.say(format_args!(
            "DB Entropy        : {}",
            General::padded(model.entropy(), 8)
        ))?;
        self.say(format_args!("Number of Classes : {}\n", model.classes().len()))?;
        if self.settings.show_options {
            self.write(|output| crate::options::describe(model.options(), model.schema(), output))?;
        }
        if self.settings.silent || self.settings.hide_features {
            Ok(())
        } else {
            self.write(|output| features(model, output))
        }
    }

    pub fn summary(&mut self, report: &Report, model: &Model, format: DataFormat, seconds: f64) -> Result<(), Error> {
        self.say(format_args!(
            "Seconds taken: {seconds:.4} ({:.2} p/s)\n",
            report.total as f64 / seconds
        ))?;
        let parts = self.settings.summary;
        self.write(|output| write_summary(output, report, model, format, parts))
    }
}

fn features(model: &Model, output: &mut dyn Write) -> io::Result<()> {
    let features = model.features();
    let all = features.iter().any(|feature| feature.statistics.chi_squared.is_some());
    writeln!(
        output,
        "Feats\tVals\t{}InfoGain\tGainRatio",
        if all { "X-square\tVariance\t" } else { "" }
    )?;
    for (feature, number) in features.iter().zip(1..) {
        let own = feature.statistics;
        if feature.level.is_none() {
            writeln!(output, "{number:5} (ignored) ")?;
            continue;
        }
        write!(output, "{number:5}{:7}", own.values)?;
        for figure in [
            own.chi_squared,
            own.shared_variance,
            Some(own.info_gain),
            Some(own.gain_ratio),
        ]
        .into_iter()
        .flatten()
        {
            write!(output, "\t{}", General::padded(figure, 8))?;
        }
        writeln!(output, "{}", if feature.metric.is_numeric() { " NUMERIC" } else { "" })?;
    }
    let mut order: Vec<usize> = (0..features.len()).collect();
    order.sort_by_key(|&feature| features[feature].level.unwrap_or(usize::MAX));
    let order: Vec<_> = order.iter().map(|feature| (feature + 1).to_string()).collect();
    writeln!(output, "\nFeature Permutation :\n< {} >", order.join(", "))?;
    features
        .iter()
        .zip(1..)
        .try_for_each(|(feature, number)| writeln!(output, "Feature {number}\t : {:.15}", feature.weight))?;
    writeln!(output)
}
