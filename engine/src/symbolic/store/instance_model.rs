//! A model that keeps instances, in segments that can be searched.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::segment::Segment;
use super::trie::Trie;
use crate::Part;
use crate::base::identity::Identity;
use crate::base::simd::Cpu;
use crate::data::instances::Instances;
use crate::persist::{Damage, Node, Persist, Saved, Sink};
use crate::symbolic::metric::cache::DistanceCache;
use crate::symbolic::options::{Algorithm, Method};
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::value_class_counts::ValueClassCounts;

/// What TiMBL calls an instance base, with everything that a search of it needs.
#[derive(Clone)]
pub(crate) struct InstanceModel {
    pub basis: Basis,
    pub segments: Vec<Segment>,
    /// The counts of each column, from which an update gets its new weights. IB2 dropped instances, and so has none.
    pub value_counts: Option<Vec<ValueClassCounts>>,
    pub runtime: Runtime,
}

/// What belongs to a model in memory and is not saved.
#[derive(Clone, Default)]
pub(crate) struct Runtime {
    /// Tells a worker that what it has cached belongs to another model.
    pub identity: Identity,
    pub method: Method,
    pub cpu: Cpu,
    distance_cache: Arc<OnceLock<DistanceCache>>,
}

impl InstanceModel {
    pub fn new(basis: Basis, segments: Vec<Segment>, value_counts: Option<Vec<ValueClassCounts>>) -> InstanceModel {
        InstanceModel {
            basis,
            segments,
            value_counts,
            runtime: Runtime::default(),
        }
    }

    /// Stores all these instances, in as many segments as the options ask for.
    pub fn holding(basis: Basis, instances: &Instances, value_counts: Option<Vec<ValueClassCounts>>) -> InstanceModel {
        let pieces: Vec<Range<usize>> = Part::split(basis.options.segments.min(instances.len()))
            .map(|piece| piece.of(instances.len()))
            .collect();
        let segments = pieces
            .into_par_iter()
            .map(|rows| Segment::build(&basis, instances, rows))
            .collect();
        InstanceModel::new(basis, segments, value_counts)
    }

    #[inline]
    pub fn distance_cache(&self) -> &DistanceCache {
        self.runtime
            .distance_cache
            .get_or_init(|| DistanceCache::new(&self.basis.features))
    }

    pub fn has_exemplar_weights(&self) -> bool {
        self.tries().any(|trie| trie.max_weight > 0.0)
    }

    pub fn tries(&self) -> impl Iterator<Item = &Trie> {
        self.segments.iter().map(|segment| &segment.trie)
    }

    /// All instances that it stores. The columns of ignored features are empty.
    pub fn stored_instances(&self) -> Instances {
        Segment::instances(&self.basis, &self.segments)
    }

    fn is_sound(&self) -> bool {
        let dictionaries = self.basis.vocabulary.features.iter().map(|dictionary| dictionary.len());
        let counts_fit = match (&self.value_counts, self.basis.options.algorithm) {
            (_, Algorithm::IgTree) => false,
            (None, algorithm) => algorithm == Algorithm::Ib2,
            (Some(counts), _) => counts.iter().map(|counts| counts.frequencies().len()).eq(dictionaries),
        };
        counts_fit
            && !self.segments.is_empty()
            && self
                .tries()
                .all(|trie| trie.leaves.width() == self.basis.features.len())
    }
}

impl Persist for InstanceModel {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        let basis = self.basis.store(sink);
        let value_counts = self.value_counts.store(sink);
        // Removed instances must not be left in the file. Their segments are built again one at a time, to save memory.
        let store_segment = |segment: &Segment| match segment.trie.removed_tallies() {
            0 => segment.store(sink),
            _ => Segment::merged(&self.basis, std::slice::from_ref(segment)).store(sink),
        };
        let segments = Node::List(self.segments.iter().map(store_segment).collect());
        Node::record([("basis", basis), ("value_counts", value_counts), ("segments", segments)])
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let model = InstanceModel::new(
            saved.field("basis")?,
            saved.field("segments")?,
            saved.field("value_counts")?,
        );
        Damage::unless(model.is_sound(), "the parts of its model do not fit together")?;
        Ok(model)
    }
}
