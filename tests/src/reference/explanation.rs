//! What lies behind an answer of the reference: how deep the query matched, and which neighbours voted.

use nimbl::{Algorithm, Metric};

use super::{Answer, Reference};
use crate::generate::Instance;

/// A number for each class that is present, in class order.
pub type Votes = Vec<(String, f64)>;

/// An answer with its grounds.
pub struct Explanation {
    /// The answer.
    pub answer: Answer,
    /// How many features, in feature order, a tree algorithm matched.
    pub depth: usize,
    /// Whether a node that has children gave the answer.
    pub from_inner_node: bool,
    /// Whether an instance equal to the query is stored.
    pub is_stored: bool,
    /// Whether that instance decided, with no search.
    pub matched_exactly: bool,
    /// The distances that voted, nearest first. A node's answer has none.
    pub slots: Vec<Slot>,
}

/// The neighbours at one distance.
pub struct Slot {
    /// Their distance.
    pub distance: f64,
    /// Their classes.
    pub counts: Votes,
    /// Each distinct vector with its classes. An ignored feature has no value.
    pub vectors: Vec<(Vec<Option<String>>, Votes)>,
}

impl Reference {
    /// All classes, in class order.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Classifies one query, and says why.
    pub fn explain(&self, query: &[String]) -> Explanation {
        let options = &self.options;
        let levels = self.features.len();
        let deepest = self.deepest_match(query);
        let is_stored = deepest == levels;
        let per_feature = !matches!(options.metric, Metric::Cosine | Metric::DotProduct);
        let always_matches = options.algorithm == Algorithm::Tribl2 || per_feature && options.exact_match;
        let shortcut = is_stored && (always_matches || per_feature && options.k == 1);

        let answer = self.classify(query);
        let (depth, from_node) = match options.algorithm {
            Algorithm::IgTree => (self.tree_depth(query, deepest), true),
            Algorithm::Tribl if shortcut => (levels, false),
            Algorithm::Tribl => (
                deepest.min(options.tribl_depth),
                deepest < options.tribl_depth || options.tribl_depth >= levels,
            ),
            Algorithm::Tribl2 => (deepest, false),
            Algorithm::Ib1 | Algorithm::Ib2 => (0, false),
            other => unimplemented!("the reference lacks {other:?}"),
        };
        let from_inner_node = match options.algorithm {
            Algorithm::IgTree => depth == 0 || self.has_kept_child(query, depth, &answer.label),
            _ => from_node && depth < levels,
        };

        // A tie brings in one more distance, unless an exact match has the last word.
        let is_final = shortcut && (always_matches || options.algorithm == Algorithm::Tribl);
        let voting = if is_final {
            1
        } else {
            options.k + usize::from(answer.tie)
        };
        let mut slots = if from_node {
            Vec::new()
        } else {
            self.filled_slots(query, depth, voting)
        };
        if shortcut && !from_node {
            slots[0] = self.slot(0.0, &self.below(query, levels).collect::<Vec<_>>(), false);
        }
        Explanation {
            answer,
            depth,
            from_inner_node,
            is_stored,
            matched_exactly: shortcut && always_matches,
            slots,
        }
    }

    /// Whether pruning leaves anything below the query's node, which has this label.
    fn has_kept_child(&self, query: &[String], depth: usize, label: &str) -> bool {
        self.below(query, depth)
            .filter(|stored| stored.class != label)
            .any(|stored| {
                (depth + 1..=self.features.len()).any(|level| self.node_answer(&stored.values, level).label != label)
            })
    }

    /// The nearest slots, each with as many of the nearest instances as it counts.
    fn filled_slots(&self, query: &[String], depth: usize, most: usize) -> Vec<Slot> {
        let mut nearest = self.by_distance(query, depth).into_iter().map(|(_, instance)| instance);
        let mut slots = Vec::new();
        for (distance, counts) in self.slots(query, depth).into_iter().take(most) {
            let mut missing: f64 = counts.iter().flatten().sum();
            let mut members = Vec::new();
            while missing > 0.0 {
                let instance = nearest.next().expect("a slot counts stored instances");
                missing -= f64::from(instance.count);
                members.push(instance);
            }
            // An exemplar weight belongs to a vector and a class, so each such pair is a neighbour of its own.
            slots.push(self.slot(self.shown(distance), &members, members[0].weight.is_some()));
        }
        slots
    }

    /// With `by_class`, a vector is listed once for each of its classes.
    fn slot(&self, distance: f64, members: &[&Instance], by_class: bool) -> Slot {
        let votes = |instances: &[&Instance]| self.answer(&self.count(instances.iter().copied()), distance).scores;
        let used = self.order();
        let vector = |instance: &Instance| -> Vec<Option<String>> {
            let values = instance.values.iter().enumerate();
            values
                .map(|(column, value)| used.contains(&column).then(|| value.clone()))
                .collect()
        };
        let key = |instance: &Instance| (vector(instance), by_class.then(|| self.class_of(instance)));
        let mut sorted = members.to_vec();
        sorted.sort_by_cached_key(|instance| key(instance));
        let vectors = sorted
            .chunk_by(|a, b| key(a) == key(b))
            .map(|copies| (vector(copies[0]), votes(copies)));
        Slot {
            distance,
            counts: votes(members),
            vectors: vectors.collect(),
        }
    }
}
