//! A trained model: options, dictionaries, global statistics and segments.

pub(crate) mod classify;
pub(crate) mod erase;
pub(crate) mod ib2;
pub(crate) mod prune;
pub(crate) mod spill;
pub(crate) mod train;
pub(crate) mod update;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::igtree::IgTree;
use super::metric::cache::DistanceCache;
use super::options::{Algorithm, Method, Metric, Options};
use super::statistics::feature::Feature;
use super::statistics::{FeatureStatistics, Statistics};
use super::store::segment::{Segment, SegmentSpec};
use super::store::space::PointSpace;
use crate::base::identity::Identity;
use crate::base::persist::{Damage, Persist, Sink, Source};
use crate::base::simd::Cpu;
use crate::data::dictionary::UNSEEN;
use crate::data::schema::Schema;
use crate::data::vocabulary::Vocabulary;
use crate::error::require;
use crate::predict::prediction::{ClassId, ClassScore};
use crate::{Error, Instructions, Text};

/// A trained model. It never changes, and its large arrays are shared between clones.
#[derive(Clone)]
pub struct Model {
    pub(crate) options: Options,
    pub(crate) schema: Schema,
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) statistics: Statistics,
    /// The features in use, in feature order.
    pub(crate) features: Vec<Feature>,
    /// The instances. An IGTree has none.
    pub(crate) segments: Vec<Segment>,
    pub(crate) tree: Option<IgTree>,
    pub(crate) runtime: Runtime,
}

impl Persist for Model {
    fn store(&self, sink: &mut impl Sink) {
        if let Some(thinned) = self.thinned() {
            return thinned.store(sink);
        }
        let sink = &mut Releasing {
            sink,
            release: self.runtime.release.as_deref(),
        };
        self.options.store(sink);
        self.schema.store(sink);
        self.vocabulary.store(sink);
        self.statistics.store(sink);
        self.features.store(sink);
        self.segments.len().store(sink);
        for segment in &self.segments {
            // Removed instances must not be left in the file.
            if segment.trie.removed_tallies() > 0 {
                self.merged(std::slice::from_ref(segment)).store(sink)
            } else {
                segment.store(sink)
            }
        }
        self.tree.store(sink);
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        let model = Model {
            options: Persist::restore(source)?,
            schema: Persist::restore(source)?,
            vocabulary: Persist::restore(source)?,
            statistics: Persist::restore(source)?,
            features: Persist::restore(source)?,
            segments: Persist::restore(source)?,
            tree: Persist::restore(source)?,
            runtime: Runtime::default(),
        };
        Damage::unless(model.is_sound(), "the parts of its model do not fit together")?;
        model
            .without_leftovers()
            .map_err(|_| Damage("its counts do not fit its values"))
    }
}

/// Keeps a model in a spill store from gathering in memory as it is copied to its file.
struct Releasing<'a, S> {
    sink: &'a mut S,
    release: Option<&'a Release>,
}

type Release = dyn Fn() + Send + Sync;

impl<S: Sink> Sink for Releasing<'_, S> {
    fn value<T: serde::Serialize>(&mut self, value: &T) {
        self.sink.value(value);
    }

    fn array(&mut self, bytes: &[u8]) {
        self.sink.array(bytes);
        self.release
            .filter(|_| bytes.len() >= 1 << 20)
            .inspect(|release| release());
    }
}

/// What belongs to a model in memory and is not saved.
#[derive(Clone, Default)]
pub(crate) struct Runtime {
    /// Tells a worker that what it has cached belongs to another model.
    pub identity: Identity,
    pub method: Method,
    pub cpu: Cpu,
    /// Set if the model lies in a spill store.
    pub release: Option<Arc<Release>>,
    distance_cache: Arc<OnceLock<DistanceCache>>,
}

/// How a model treats one feature.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureInfo {
    /// The metric in use. A numeric feature whose values are all equal counts as symbolic.
    pub metric: Metric,
    /// The weight in use.
    pub weight: f64,
    /// The place in the feature order, from 0, unless the feature is ignored.
    pub level: Option<usize>,
    /// The least and the greatest value of a numeric feature.
    pub range: Option<(f64, f64)>,
    /// What the feature tells about the class.
    pub statistics: FeatureStatistics,
}

impl Model {
    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What the columns of the training data were called.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of features in a row, ignored ones included.
    pub fn width(&self) -> usize {
        self.vocabulary.features.len()
    }

    /// Every feature, in column order.
    pub fn features(&self) -> Vec<FeatureInfo> {
        let ignored = |&statistics| FeatureInfo {
            metric: Metric::Ignore,
            weight: 0.0,
            level: None,
            range: None,
            statistics,
        };
        let mut all: Vec<_> = self.statistics.features.iter().map(ignored).collect();
        for (level, feature) in self.features.iter().enumerate() {
            let info = &mut all[feature.column];
            info.metric = feature.metric;
            info.weight = feature.weight;
            info.level = Some(level);
            info.range = feature.metric.is_numeric().then(|| feature.numbers.ends());
        }
        all
    }

    /// Each class with its number of training instances, in order of first appearance. A [`ClassId`] counts along
    /// them, so removing the last instance of a class changes the ids of those after it.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        self.vocabulary
            .classes
            .iter()
            .map(Text::from)
            .zip(self.statistics.class_counts.iter().copied())
    }

    /// The distinct values of a feature, as stored. An ignored feature has none, and a saved IGTree may lack the rare ones
    /// that it has no use for.
    pub fn values(&self, feature: usize) -> impl Iterator<Item = &[u8]> {
        let dictionary = self.vocabulary.features.get(feature);
        dictionary
            .into_iter()
            .flat_map(|values| values.live_ids().map(|id| values.get(id)))
    }

    /// Whether training saw this value of a feature, which is spelled as by [`Schema::normalise`].
    pub fn knows(&self, feature: usize, value: &[u8]) -> bool {
        self.vocabulary
            .features
            .get(feature)
            .is_some_and(|values| values.find(value.into()) != UNSEEN)
    }

    /// The class with this label, if training saw it.
    pub fn class_id(&self, label: impl AsRef<[u8]>) -> Option<ClassId> {
        Some(self.vocabulary.classes.find(label.as_ref().into()))
            .filter(|&id| id != UNSEEN)
            .map(ClassId)
    }

    /// The number of training instances.
    pub fn instances(&self) -> usize {
        self.statistics.total as usize
    }

    /// The entropy of the classes, in bits.
    pub fn entropy(&self) -> f64 {
        self.statistics.entropy
    }

    /// The number of distinct vectors in each segment. An IGTree has no segments.
    pub fn segment_sizes(&self) -> Vec<usize> {
        self.segments.iter().map(|segment| segment.trie.len()).collect()
    }

    /// The number of nodes of an IGTree.
    pub fn tree_size(&self) -> Option<usize> {
        self.tree.as_ref().map(IgTree::len)
    }

    /// The same model, bound to one way of searching and one family of instructions. The answers stay the same.
    #[doc(hidden)]
    pub fn with_search(&self, method: Method, instructions: Option<Instructions>) -> Result<Model, Error> {
        let possible = match method {
            Method::Auto | Method::Walk => true,
            Method::Blocks => self.best_scan() == Method::Blocks,
            Method::Table => !self.options.metric.spans_row(),
            Method::Tiles => PointSpace::suits(self.options.metric, &self.features),
        };
        require!(
            possible,
            "the {method} scan does not work with this model's metrics; leave the choice to nimbl"
        );
        let mut model = self.clone();
        model.runtime.cpu = instructions.map_or(Ok(Cpu::default()), Cpu::with)?;
        model.runtime.method = method;
        if method != Method::Auto {
            model
                .segments
                .par_iter_mut()
                .for_each(|segment| segment.prepare(method, self.segment_spec()));
        }
        Ok(model)
    }

    pub(crate) fn segment_spec(&self) -> SegmentSpec<'_> {
        SegmentSpec {
            options: &self.options,
            features: &self.features,
            instances: self.instances(),
        }
    }

    /// The fastest method for many leaves under this model's metrics.
    pub(crate) fn best_scan(&self) -> Method {
        // The tree algorithms search below a node, which the buckets of points know nothing of.
        let whole = matches!(self.options.algorithm, Algorithm::Ib1 | Algorithm::Ib2);
        if self.options.metric.spans_row() || whole && PointSpace::suits(self.options.metric, &self.features) {
            Method::Tiles
        } else if self.features.iter().all(|feature| feature.metric == Metric::Overlap) {
            Method::Blocks
        } else {
            Method::Table
        }
    }

    #[inline]
    pub(crate) fn distance_cache(&self) -> &DistanceCache {
        self.runtime
            .distance_cache
            .get_or_init(|| DistanceCache::new(&self.features))
    }

    pub(crate) fn class_score(&self, class: u32, score: f64) -> ClassScore {
        ClassScore {
            class: ClassId(class),
            label: self.vocabulary.classes.get(class).into(),
            score,
        }
    }

    pub(crate) fn has_exemplar_weights(&self) -> bool {
        self.segments.iter().any(|segment| segment.trie.max_weight > 0.0)
    }

    fn is_sound(&self) -> bool {
        let values = |feature: &Feature| {
            self.vocabulary
                .features
                .get(feature.column)
                .map(|dictionary| dictionary.len())
        };
        self.options.check_for(&self.schema, self.width()).is_ok()
            && self.statistics.features.len() == self.width()
            && self.statistics.class_counts.len() == self.vocabulary.classes.len()
            && [0, self.width()].contains(&self.schema.feature_names.len())
            && self
                .features
                .iter()
                .all(|feature| values(feature) == Some(feature.values))
            && self
                .segments
                .iter()
                .all(|segment| segment.trie.leaves.width() == self.features.len())
            && self.segments.is_empty() == self.tree.is_some()
            && self.tree.is_some() == (self.options.algorithm == Algorithm::IgTree)
            && (!self.options.algorithm.is_complete()
                || self
                    .statistics
                    .value_counts
                    .iter()
                    .map(|class_table| class_table.frequencies().len())
                    .eq(self.vocabulary.features.iter().map(|dictionary| dictionary.len())))
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut model = formatter.debug_struct("Model");
        model
            .field("options", &self.options)
            .field("instances", &self.instances())
            .finish_non_exhaustive()
    }
}
