//! Applying the options that were given to a model or to data, whose columns they may name.

use super::{FeatureOrder, GivenOptions, Metric, Options};
use crate::data::schema::Schema;
use crate::options::Given;
use crate::{Error, Hint, message};

impl GivenOptions {
    /// Checks what can be checked before any data is read.
    pub fn check(&self) -> Result<(), Error> {
        self.over(Options::default()).check()
    }

    /// `base` with the options that were given, for data with these columns and this number of features.
    pub fn apply(&self, base: Options, schema: &Schema, width: usize) -> Result<Options, Error> {
        let recognised = base.numeric_features.clone();
        let mut options = self.over(base);
        // Naming some numeric features does not make the others symbolic.
        options.numeric_features.extend(recognised);
        if self.refuse_unused {
            self.check_used(&options)?;
        }
        if let Some(order) = &self.column_order {
            options.feature_order = parse_order(order, schema, width)?;
        }
        let chosen = self.column_metrics.iter().map(|(columns, metric)| (columns, *metric));
        let ignored = self.ignore.iter().map(|columns| (columns, Metric::Ignore));
        for (columns, metric) in chosen.chain(ignored) {
            for feature in schema.select(columns, width)? {
                options.feature_metrics.insert(feature, metric);
            }
        }
        Ok(options)
    }

    fn check_used(&self, options: &Options) -> Result<(), Error> {
        for declaration in GivenOptions::declarations() {
            if let Some(algorithm) = declaration.help.only_for
                && algorithm != options.algorithm
                && (declaration.get)(self).is_some()
            {
                return Err(Error::options(message![
                    Hint::Learning(declaration.name, None),
                    format!(" is for {algorithm} only; add "),
                    Hint::Learning("algorithm", Some(algorithm.to_string())),
                    ", or leave it out",
                ]));
            }
        }
        Ok(())
    }
}

/// Reads an order by its name, or else as a list of columns.
fn parse_order(text: &str, schema: &Schema, width: usize) -> Result<FeatureOrder, Error> {
    let columns = schema.select(text, width).map(FeatureOrder::Given);
    match text.parse() {
        // These numbers count columns, the class among them, while the parser took them for features.
        Ok(FeatureOrder::Given(_)) => columns,
        Ok(named) => Ok(named),
        Err(no_order) => columns.or(Err(no_order)),
    }
}
