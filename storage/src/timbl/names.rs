//! The C4.5 names file that `-n` asks for.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{Metric, Model};

use super::DataFormat;

/// Writes the classes, and the values of each feature.
pub fn write_names(output: &mut impl Write, model: &Model, format: DataFormat) -> io::Result<()> {
    let list = |names: &mut dyn Iterator<Item = Text>| {
        let mut text = Vec::new();
        for name in names {
            format.push_name(&mut text, name.as_bytes());
            text.push(b',');
        }
        text.pop();
        text
    };
    output.write_all(&list(&mut model.classes().map(|(label, _)| label)))?;
    writeln!(output, ".\n")?;
    for (index, feature) in model.features().iter().enumerate() {
        write!(output, "a{}: ", index + 1)?;
        match feature.metric {
            Metric::Ignore => write!(output, "Ignore")?,
            metric if metric.is_numeric() => write!(output, "Numeric")?,
            _ => output.write_all(&[list(&mut model.values(index).map(Text::from)), b".".to_vec()].concat())?,
        }
        writeln!(output)?;
    }
    Ok(())
}
