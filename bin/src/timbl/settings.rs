//! TiMBL's flags as typed values, and the options, layouts and file names that follow from them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nimbl::files::Input;
use nimbl::timbl::{Fields, Layout, Suffix, SummaryParts, WeightsFile, weighting_name};
use nimbl::{Algorithm, Decay, EngineError, Error, FeatureOrder, Metric, Options, Pattern, Weighting, Workers};

use super::values::Metrics;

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
    pub(super) algorithm: Option<Algorithm>,
    pub(super) metrics: Option<Metrics>,
    /// With a weights file, its section.
    pub(super) weighting: Option<Weighting>,
    pub(super) decay: Option<Decay>,
    pub(super) k: Option<usize>,
    pub(super) min_frequency: Option<usize>,
    pub(super) tribl_depth: Option<usize>,
    pub(super) bootstrap: Option<usize>,
    pub(super) bins: Option<usize>,
    pub(super) tie_seed: Option<Option<u64>>,
    pub(super) exact_match: Option<bool>,
    pub(super) feature_limit: Option<usize>,
    pub(super) order: Option<FeatureOrder>,
    pub(super) diversify: Option<bool>,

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

pub(super) fn refusal(message: impl ToString) -> EngineError {
    EngineError::Options(message.to_string())
}

impl Settings {
    /// What each line of the output holds.
    pub fn fields(&self) -> Fields {
        Fields {
            distribution: self.fields.distribution || self.fields.slots,
            neighbours: self.show_neighbours.then_some(self.most_neighbours.unwrap_or(500)),
            ..self.fields
        }
    }

    /// The options from which training on a data file starts: TiMBL's defaults.
    pub fn defaults(&self) -> Options {
        Options { lenient_numbers: true, node_counts: self.fields.node_counts, ..Options::default() }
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
                    return Err(
                        refusal(format!("-m names feature {}, but there are only {features}", run.end())).into()
                    );
                } else if let Some(twice) =
                    run.clone().find(|number| *named.entry(number - 1).or_insert(*metric) != *metric)
                {
                    return Err(refusal(format!("-m gives feature {twice} two metrics; give it one")).into());
                }
            }
            options.feature_metrics.extend(named);
        }
        if let Some(file) = &self.files.weights {
            let weights = WeightsFile::read(Input::open(file)?)?.weights(&options.weighting, features)?;
            options.weighting = Weighting::Given(weights);
            // The file's numbers stand in for every statistic by which features can be ordered.
            if let FeatureOrder::By(by) | FeatureOrder::PerValue(by) | FeatureOrder::TimesSplitInfo(by) =
                &mut options.order
                && !matches!(by, Weighting::None | Weighting::StandardDeviation)
            {
                *by = options.weighting.clone();
            }
        }
        Ok(options)
    }

    fn plain_options(&self, base: Options) -> Options {
        Options {
            algorithm: self.algorithm.unwrap_or(base.algorithm),
            metric: self.metrics.as_ref().map_or(base.metric, |(global, _)| *global),
            weighting: self.weighting.clone().unwrap_or(base.weighting),
            decay: self.decay.unwrap_or(base.decay),
            k: self.k.unwrap_or(base.k),
            min_frequency: self.min_frequency.map_or(base.min_frequency, |least| least as u32),
            tribl_depth: self.tribl_depth.unwrap_or(base.tribl_depth),
            bootstrap: self.bootstrap.unwrap_or(base.bootstrap),
            bins: self.bins.unwrap_or(base.bins),
            tie_seed: self.tie_seed.unwrap_or(base.tie_seed),
            exact_match: self.exact_match.unwrap_or(base.exact_match),
            feature_limit: self.feature_limit.or(base.feature_limit),
            // An instance base keeps its order.
            order: self.order.clone().filter(|_| !matches!(base.order, FeatureOrder::Given(_))).unwrap_or(base.order),
            diversify: self.diversify.unwrap_or(base.diversify),
            all_statistics: base.all_statistics
                || self.files.saved_weights.is_some() && base.algorithm != Algorithm::IgTree,
            ..base
        }
    }

    pub(super) fn workers(&self) -> Workers {
        Workers { count: self.clones.unwrap_or_else(|| Workers::default().count), pattern: Pattern::Mumbl }
    }

    /// Refuses flags that do not go together, before any data is read.
    pub(super) fn check(&self) -> Result<(), EngineError> {
        let (is, loads) = (|algorithm| self.algorithm == Some(algorithm), self.files.base.is_some());
        let faults = [
            (is(Algorithm::Tribl) && self.tribl_depth.is_none(), "TRIBL needs the depth of its tree; give it with -q"),
            (self.tribl_depth.is_some() && !is(Algorithm::Tribl), "-q is for TRIBL only; add -a2, or leave it out"),
            (
                is(Algorithm::Ib2) && self.bootstrap.is_none() && !loads,
                "IB2 needs the lines to start from; give their number with -b",
            ),
            (
                is(Algorithm::Ib2) && loads && self.files.data.is_some(),
                "IB2 cannot add to a base; train it on all the data",
            ),
            (self.fields.confidence && self.fields.normalisation.is_none(), "+v cf needs normalised scores; add -G"),
            (self.prune && self.files.saved_base.is_none(), "--prune needs a file to write to; name it with -I"),
        ];
        if let Some((_, message)) = faults.iter().find(|(fault, _)| *fault) {
            return Err(refusal(message));
        }
        self.workers().check()?;
        let options = self.plain_options(self.defaults());
        if loads { options.check() } else { options.check().and(self.check_fields(&options)) }
    }

    /// Refuses output that a model with these options cannot give.
    pub(super) fn check_fields(&self, options: &Options) -> Result<(), EngineError> {
        let (fields, tree) = (self.fields(), options.algorithm == Algorithm::IgTree);
        if tree && fields.shows_neighbours() {
            Err(refusal("IGTree has no neighbours to show; leave out +v n and +v k"))
        } else if tree && fields.distribution && !options.node_counts {
            Err(refusal("+v db needs an IGTree that keeps its counts; train it with +D"))
        } else {
            Ok(())
        }
    }

    /// Where a data file is: in the folder of `-P`, unless its name has a folder.
    pub(super) fn input_path(&self, file: &Path) -> PathBuf {
        let bare = file.parent() == Some(Path::new("")) && file != Path::new("-");
        self.files.input_folder.as_ref().filter(|_| bare).map_or_else(|| file.into(), |folder| folder.join(file))
    }

    /// Where an output goes: in the folder of `-O`, if there is one.
    pub(super) fn in_output_folder(&self, file: PathBuf) -> PathBuf {
        self.files.output_folder.as_ref().zip(file.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(file)
    }

    /// The output file for a test file: that of `-o`, or TiMBL's default name.
    pub(super) fn output_path(&self, test: &Path, options: &Options, leave_one_out: bool) -> PathBuf {
        let typed = |flag: &str| self.typed.get(flag).cloned();
        let algorithm = match self.algorithm.unwrap_or(options.algorithm) {
            _ if leave_one_out => "LOO".into(),
            Algorithm::IgTree => "IGTree".into(),
            Algorithm::Tribl => format!("TRIBL-{}", options.tribl_depth),
            other => other.to_string().to_uppercase(),
        };
        let (mut parts, weighting) = (vec![algorithm], weighting_name(&options.weighting).to_string());
        if options.algorithm == Algorithm::IgTree {
            parts.push(weighting);
        } else {
            parts.push(typed("m").unwrap_or("O".into()));
            parts.extend(typed("L").map(|least| format!("L{least}")));
            parts.extend([weighting, format!("k{}", typed("k").unwrap_or("1".into()))]);
            parts.extend(typed("d"));
        }
        parts.extend((self.exact_match == Some(true)).then(|| "X".into()));
        let default = || test.with_added_extension(parts.join(".") + ".out");
        self.in_output_folder(self.files.output.clone().unwrap_or_else(default))
    }
}
