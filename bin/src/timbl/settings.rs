//! TiMBL's flags as typed values, and the options, layouts and file names that follow from them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nimbl::files::Input;
use nimbl::{Algorithm, EngineError, Error, FeatureOrder, Metric, Options, Pattern, Weighting, Workers};
use nimbl_storage::timbl::{Fields, Layout, Suffix, SummaryParts, WeightsFile};

use super::values::Metrics;
use crate::arguments::Learning;
use crate::terminal::refuse;

/// The files that the flags name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub(super) test_suffix: Suffix,
    /// The first value of each flag, for the default name of the output.
    pub(super) typed: BTreeMap<String, String>,

    // What no flag sets is left as the model or the instance base has it.
    /// With a weights file, the weighting is its section.
    pub(super) learning: Learning,
    pub(super) metrics: Option<Metrics>,
    pub(super) tie_seed: Option<Option<u64>>,
    pub(super) feature_order: Option<FeatureOrder>,

    pub(super) sloppy: bool,
    pub(super) prune: bool,
    pub(super) clones: Option<usize>,
    pub(super) fields: Fields,
    pub(super) show_neighbours: bool,
    pub(super) most_neighbours: Option<usize>,
    pub(super) unhashed: bool,
    pub(super) percentage: bool,
    pub(super) silent: bool,
    pub(super) hide_features: bool,
    pub(super) show_options: bool,
    pub(super) help: bool,
    pub(super) version: bool,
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
        let mut options = self.plain_options(base);
        if let Some((global, exceptions)) = &self.metrics {
            // A saved model's ignored features are gone, and its numeric ones stay so unless the flags say otherwise.
            let kept = |metric| metric == Metric::Ignore || Metric::is_numeric(metric) && !global.is_numeric();
            options.feature_metrics.retain(|_, metric| kept(*metric));
            let mut named = BTreeMap::new();
            for (run, metric) in exceptions {
                if *run.end() > features {
                    refuse(format!("-m names feature {}, but there are only {features}", run.end()))?;
                } else if let Some(twice) = run
                    .clone()
                    .find(|number| *named.entry(number - 1).or_insert(*metric) != *metric)
                {
                    refuse(format!("-m gives feature {twice} two metrics; give it one"))?;
                }
            }
            options.feature_metrics.extend(named);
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

    fn plain_options(&self, base: Options) -> Options {
        Options {
            metric: self.metrics.as_ref().map_or(base.metric, |(global, _)| *global),
            tie_seed: self.tie_seed.unwrap_or(base.tie_seed),
            // An instance base keeps its order.
            feature_order: match (&self.feature_order, &base.feature_order) {
                (None, order) | (_, order @ FeatureOrder::Given(_)) | (Some(order), _) => order.clone(),
            },
            all_statistics: base.all_statistics
                || self.files.saved_weights.is_some() && base.algorithm != Algorithm::IgTree,
            ..self.learning.apply_plain(base)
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
        let is = |algorithm| self.learning.symbolic_algorithm() == Some(algorithm);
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
        let options = self.plain_options(self.defaults());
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
