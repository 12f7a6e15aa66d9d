//! TiMBL's flags as typed values, and the options, layouts and file names that follow from them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::files::Input;
use crate::options::Given;
use crate::{Algorithm, EngineError, Error, FeatureOrder, GivenOptions, Metric, Options, Pattern, Weighting, Workers};
use nimbl_storage::timbl::{BaseStyle, DataFormat, Fields, Layout, Suffix, SummaryParts, WeightsFile};

use super::flags::MetricExceptions;

use super::refuse;

/// The files that the flags name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Files {
    /// `-f`: the training data, or the list of folds.
    pub data: Option<PathBuf>,
    /// `-t`: the test data, `leave_one_out`, `cross_validate` or `@FILE`.
    pub test: Option<PathBuf>,
    /// `-i`: an instance base or a model to start from.
    pub base: Option<PathBuf>,
    /// `-w FILE`.
    pub weights: Option<PathBuf>,
    /// `-I`.
    pub saved_base: Option<PathBuf>,
    /// `-W`.
    pub saved_weights: Option<PathBuf>,
    /// `-n`.
    pub names: Option<PathBuf>,
    /// `-o`.
    pub output: Option<PathBuf>,
    /// `-O`.
    pub output_folder: Option<PathBuf>,
    /// `-P`.
    pub input_folder: Option<PathBuf>,
}

/// Everything that TiMBL's flags say. Make one with [`str::parse`] or [`Settings::amend`].
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The files to read and write.
    pub files: Files,
    /// How the training data is laid out.
    pub layout: Layout,
    /// The optional parts of the summary.
    pub summary: SummaryParts,
    /// `--clones`: the number of threads. Training uses the caller's rayon pool, which is the caller's to size.
    pub clones: Option<usize>,
    /// `-h`, which is left to the caller.
    pub help: bool,
    /// `-V`, likewise.
    pub version: bool,
    pub(super) test_suffix: Suffix,
    /// The first value of each flag, for the default name of the output.
    pub(super) typed: BTreeMap<String, String>,

    // What no flag sets is left as the model or the instance base has it.
    /// With a weights file, the weighting is its section.
    pub(super) learning: GivenOptions,
    pub(super) metric_exceptions: MetricExceptions,

    pub(super) sloppy: bool,
    pub(super) prune: bool,

    pub(super) fields: Fields,
    pub(super) show_neighbours: bool,
    pub(super) most_neighbours: Option<usize>,
    pub(super) unhashed: bool,
    pub(super) percentage: bool,
    pub(super) silent: bool,
    pub(super) hide_features: bool,
    pub(super) show_options: bool,
}

impl Settings {
    /// What each line of the output holds.
    pub fn fields(&self) -> Fields {
        Fields {
            distribution: self.fields.distribution || self.fields.slots,
            neighbours: self.show_neighbours.then_some(self.most_neighbours.unwrap_or(500)),
            // As in TiMBL, a beam switches normalising off.
            normalisation: self.fields.normalisation.filter(|_| self.fields.beam.is_none()),
            ..self.fields
        }
    }

    /// The options from which training on a data file starts: TiMBL's defaults.
    pub fn defaults(&self) -> Options {
        Options {
            lenient_numbers: true,
            node_counts: self.fields.node_counts,
            ..Options::default()
        }
    }

    /// `base`, changed by whatever the flags say, for data with this many features. Reads the weights file, if any.
    pub fn options(&self, base: Options, features: usize) -> Result<Options, Error> {
        let mut options = self.over(base);
        if let Some(global) = self.learning.metric {
            // A saved model's ignored features are gone, and its numeric ones stay so unless the flags say otherwise.
            let is_kept = |metric: Metric| metric == Metric::Ignore || metric.is_numeric() && !global.is_numeric();
            options.feature_metrics.retain(|_, metric| is_kept(*metric));
            options.feature_metrics.extend(self.feature_metrics(features)?);
        }
        if let Some(file) = &self.files.weights {
            let weights = WeightsFile::read(Input::open(file)?)?.weights(&options.weighting, features)?;
            options.weighting = Weighting::Given(weights);
            // The file's numbers stand in for every statistic by which features can be ordered.
            if let FeatureOrder::By(by) | FeatureOrder::PerValue(by) | FeatureOrder::TimesSplitInfo(by) =
                &mut options.feature_order
                && !matches!(by, Weighting::None | Weighting::StandardDeviation)
            {
                *by = options.weighting.clone();
            }
        }
        Ok(options)
    }

    /// The exceptions of `-m`, by feature, counted from 0.
    fn feature_metrics(&self, features: usize) -> Result<BTreeMap<usize, Metric>, EngineError> {
        let mut metrics = BTreeMap::new();
        for (numbers, metric) in &self.metric_exceptions {
            if *numbers.end() > features {
                return refuse(format!(
                    "-m names feature {}, but there are only {features}",
                    numbers.end()
                ));
            }
            for number in numbers.clone() {
                let earlier = metrics.insert(number - 1, *metric);
                if earlier.is_some_and(|earlier| earlier != *metric) {
                    return refuse(format!("-m gives feature {number} two metrics; give it one"));
                }
            }
        }
        Ok(metrics)
    }

    /// Makes the changes that need neither the data nor a file.
    fn over(&self, base: Options) -> Options {
        let mut given = self.learning.clone();
        if matches!(base.feature_order, FeatureOrder::Given(_)) {
            // An instance base keeps its order.
            given.feature_order = None;
        }
        if self.files.saved_weights.is_some() && base.algorithm != Algorithm::IgTree {
            // A weights file has a section for every weighting.
            given.all_statistics = Some(true);
        }
        given.over(base)
    }

    /// How to save an instance base of data with this layout.
    pub(super) fn base_style(&self, layout: Layout) -> BaseStyle {
        BaseStyle {
            hashed: !self.unhashed,
            node_counts: self.fields.node_counts,
            format: layout.format.unwrap_or(DataFormat::Columns),
        }
    }

    pub(super) fn workers(&self) -> Workers {
        Workers {
            count: self.clones.unwrap_or_else(|| Workers::default().count),
            pattern: Pattern::Mumbl,
        }
    }

    /// Refuses flags that do not go together, before any data is read.
    pub(super) fn check(&self) -> Result<(), EngineError> {
        let is = |algorithm| self.learning.algorithm == Some(algorithm);
        let loads = self.files.base.is_some();
        let faults = [
            (
                is(Algorithm::Tribl) && self.learning.tribl_depth.is_none(),
                "TRIBL needs the depth of its tree; give it with -q",
            ),
            (
                self.learning.tribl_depth.is_some() && !is(Algorithm::Tribl),
                "-q is for TRIBL only; add -a2, or leave it out",
            ),
            (
                is(Algorithm::Ib2) && self.learning.bootstrap.is_none() && !loads,
                "IB2 needs the lines to start from; give their number with -b",
            ),
            (
                is(Algorithm::Ib2) && loads && self.files.data.is_some(),
                "IB2 cannot add to a base; train it on all the data",
            ),
            (
                self.fields.confidence && self.fields.normalisation.is_none(),
                "+v cf needs normalised scores; add -G",
            ),
            (
                self.prune && self.files.saved_base.is_none(),
                "--prune needs a file to write to; name it with -I",
            ),
        ];
        if let Some((_, message)) = faults.iter().find(|(fault, _)| *fault) {
            return refuse(*message);
        }
        self.workers().check()?;
        let options = self.over(self.defaults());
        if loads {
            options.check()
        } else {
            options.check().and(self.check_fields(&options))
        }
    }

    /// Refuses output that a model with these options cannot give.
    pub(super) fn check_fields(&self, options: &Options) -> Result<(), EngineError> {
        let fields = self.fields();
        let tree = options.algorithm == Algorithm::IgTree;
        if tree && fields.shows_neighbours() {
            refuse("IGTree has no neighbours to show; leave out +v n and +v k")
        } else if tree && fields.distribution && !options.node_counts {
            refuse("+v db needs an IGTree that keeps its counts; train it with +D")
        } else {
            Ok(())
        }
    }
}
