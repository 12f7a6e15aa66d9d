//! TiMBL's weights files: what `-W` writes and `-w` reads, and the `.wgt` beside an IGTree.

use std::collections::BTreeMap;
use std::io::{self, Write};

use nimbl_engine::parse_number;
use nimbl_engine::symbolic::{FeatureInfo, FeatureStatistics, Model, Weighting};

use super::{General, read_list};
use crate::{Error, Input};

const SECTIONS: [&str; 6] = ["nw", "gr", "ig", "sv", "x2", "sd"];

/// TiMBL's name for a weighting.
pub fn weighting_name(weighting: &Weighting) -> &'static str {
    match weighting {
        Weighting::None => "nw",
        Weighting::GainRatio => "gr",
        Weighting::InfoGain => "ig",
        Weighting::ChiSquared => "x2",
        Weighting::SharedVariance => "sv",
        Weighting::StandardDeviation => "sd",
        // "User defined" is all that TiMBL can call any other weights.
        _ => "ud",
    }
}

/// Writes every weighting that the model has measured.
pub fn write_weights(output: &mut impl Write, model: &Model) -> io::Result<()> {
    let features = model.features();
    let entropy = General::short(model.entropy(), 6);
    writeln!(output, "# DB Entropy: {entropy}\n# Classes: {}", model.classes().len())?;
    writeln!(output, "# Lines of data: {}", model.instances())?;
    let section = |output: &mut dyn Write, title: &str, weight: &dyn Fn(&FeatureStatistics) -> Option<f64>| {
        writeln!(output, "{title}\n# Fea.\tWeight")?;
        features
            .iter()
            .zip(1..)
            .try_for_each(|(feature, number): (&FeatureInfo, usize)| match feature.level {
                Some(_) => writeln!(
                    output,
                    "{number}\t{}",
                    General::short(weight(&feature.statistics).unwrap_or(0.0), 15)
                ),
                None => writeln!(output, "{number}\tIgnore"),
            })
    };
    if model.options().weighting == Weighting::StandardDeviation {
        section(output, "#\n# sd", &|own| own.standard_deviation)?;
        return writeln!(output, "#");
    }
    section(output, "# nw", &|_| Some(1.0))?;
    section(output, "#\n# gr", &|own| Some(own.gain_ratio))?;
    section(output, "#\n# ig", &|own| Some(own.info_gain))?;
    if features.iter().any(|feature| feature.statistics.chi_squared.is_some()) {
        section(output, "#\n# sv", &|own| own.shared_variance)?;
        section(output, "#\n# x2", &|own| own.chi_squared)?;
        writeln!(output, "#")?;
    }
    Ok(())
}

/// A weights file, read whole.
#[derive(Clone, Debug)]
pub struct WeightsFile {
    name: String,
    /// The weight of each feature number, by section. A list before any title has the title "".
    sections: BTreeMap<&'static str, BTreeMap<usize, f64>>,
}

impl WeightsFile {
    /// Reads all sections.
    pub fn read(input: Input) -> Result<WeightsFile, Error> {
        let mut file = WeightsFile {
            name: input.name.clone(),
            sections: BTreeMap::new(),
        };
        let mut section = "";
        for (number, line) in read_list(input)? {
            if let Some(comment) = line.strip_prefix('#') {
                section = SECTIONS
                    .into_iter()
                    .find(|title| comment.trim().eq_ignore_ascii_case(title))
                    .unwrap_or(section);
            } else {
                file.add(section, &line)
                    .map_err(|problem| Error::line(&file.name, number, problem))?;
            }
        }
        Ok(file)
    }

    fn add(&mut self, section: &'static str, line: &str) -> Result<(), &'static str> {
        let entry = line.split_once(char::is_whitespace).and_then(|(feature, weight)| {
            let weight = if weight.trim() == "Ignore" {
                0.0
            } else {
                parse_number(weight.trim().as_bytes())?
            };
            Some((feature.parse().ok()?, weight))
        });
        let (feature, weight) = entry.ok_or("expected a feature number and a weight, as in `3 0.25`")?;
        match self.sections.entry(section).or_default().insert(feature, weight) {
            None => Ok(()),
            Some(_) => Err("this feature has a weight already; give each feature one"),
        }
    }

    /// The weights of one section, or of the only list in a file without titles.
    pub fn weights(&self, weighting: &Weighting, features: usize) -> Result<Vec<f64>, Error> {
        let title = weighting_name(weighting);
        let section = self.sections.get(title).or_else(|| self.sections.get(""));
        let section = section.ok_or_else(|| {
            Error::file(
                &self.name,
                format!("it has no `{title}` weights; choose a section that it has"),
            )
        })?;
        if !section.keys().copied().eq(1..=features) {
            return Err(Error::file(
                &self.name,
                format!("it must give a weight to each feature from 1 to {features}"),
            ));
        }
        Ok(section.values().copied().collect())
    }

    /// What the file says about each feature. Sections that it lacks leave their figure 0 or unknown.
    pub fn statistics(&self, features: usize) -> Vec<FeatureStatistics> {
        let weight = |title, feature| {
            self.sections
                .get(title)
                .or(self.sections.get(""))?
                .get(&feature)
                .copied()
        };
        let statistics = |feature| {
            let mut statistics = FeatureStatistics::default();
            statistics.gain_ratio = weight("gr", feature).unwrap_or(0.0);
            statistics.info_gain = weight("ig", feature).unwrap_or(0.0);
            statistics.chi_squared = weight("x2", feature);
            statistics.shared_variance = weight("sv", feature);
            statistics.standard_deviation = weight("sd", feature);
            statistics
        };
        (1..=features).map(statistics).collect()
    }
}
