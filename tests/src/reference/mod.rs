//! Brute-force k-NN on strings, written from the definitions and sharing no code with the engine.

mod explanation;
mod metrics;
mod statistics;

pub use explanation::{Explanation, Slot, Votes};
use nimbl::{Algorithm, Decay, Metric, Options, Prediction};
use statistics::Feature;

use crate::generate::Instance;

const EPSILON: f64 = f64::EPSILON;
/// A dot product is shown as a distance by taking it from this and dividing by this.
const BASE: f64 = 2147483647.0;

/// What a prediction must agree on, to the last bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The predicted class.
    pub label: String,
    /// The nearest distance.
    pub distance: f64,
    /// The votes, in class order.
    pub scores: Vec<(String, f64)>,
    /// Whether the first vote was tied.
    pub tie: bool,
}

impl From<&Prediction> for Answer {
    fn from(prediction: &Prediction) -> Answer {
        let scores = prediction
            .distribution
            .iter()
            .map(|class| (class.label.to_string(), class.score))
            .collect();
        Answer {
            label: prediction.label.to_string(),
            distance: prediction.distance,
            scores,
            tie: prediction.tie,
        }
    }
}

/// The count of each class, if it is present at all.
type Counts = Vec<Option<f64>>;

/// A trained reference.
pub struct Reference {
    options: Options,
    classes: Vec<String>,
    class_counts: Vec<f64>,
    /// In feature order.
    features: Vec<Feature>,
    stored: Vec<Instance>,
}

impl Reference {
    /// Learns from the instances.
    pub fn train(instances: &[Instance], options: &Options) -> Reference {
        Reference::train_in_order_of(instances, options, instances, None)
    }

    /// Learns from the instances, with classes and values in the order in which `history` first has them, and the
    /// features in the given `order` if there is one.
    pub fn train_in_order_of(
        instances: &[Instance],
        options: &Options,
        history: &[Instance],
        order: Option<&[usize]>,
    ) -> Reference {
        let classes = statistics::distinct(history.iter().map(|instance| &instance.class));
        let count = |class: &String| {
            instances
                .iter()
                .filter(|instance| instance.class == *class)
                .map(|instance| f64::from(instance.count))
                .sum()
        };
        let class_counts: Vec<f64> = classes.iter().map(count).collect();
        let features = statistics::features(instances, history, &classes, &class_counts, options, order);
        let mut reference = Reference {
            options: options.clone(),
            classes,
            class_counts,
            features,
            stored: Vec::new(),
        };
        for (index, instance) in instances.iter().enumerate() {
            let tested = options.algorithm == Algorithm::Ib2 && index >= options.bootstrap;
            if !tested || reference.classify(&instance.values).label != instance.class {
                reference.store(instance, instances);
            }
        }
        reference
    }

    /// The column at each level.
    pub fn order(&self) -> Vec<usize> {
        self.features.iter().map(|feature| feature.column).collect()
    }

    /// Takes one occurrence of an instance away, but leaves the weights and the class distributions as they are.
    pub fn forget(&mut self, instance: &Instance) {
        let place = self.stored.iter().position(|stored| {
            stored.class == instance.class && self.shared(stored, &instance.values) == self.features.len()
        });
        self.stored.remove(place.expect("the instance is stored"));
        let class = self.class_of(instance);
        self.class_counts[class] -= 1.0;
        self.features
            .iter_mut()
            .for_each(|feature| feature.forget(&instance.values[feature.column]));
    }

    /// Equal instances have the exemplar weight of the first.
    fn store(&mut self, instance: &Instance, all: &[Instance]) {
        let twin = |other: &&Instance| {
            other.class == instance.class && self.shared(other, &instance.values) == self.features.len()
        };
        let weight = instance.weight.and_then(|_| all.iter().find(twin)?.weight);
        self.stored.push(Instance {
            weight,
            ..instance.clone()
        });
    }

    /// Classifies one query.
    pub fn classify(&self, query: &[String]) -> Answer {
        let options = &self.options;
        let all = self.features.len();
        let deepest = self.deepest_match(query);
        let whole_row = matches!(options.metric, Metric::Cosine | Metric::DotProduct);
        let shortcut = deepest == all
            && (options.algorithm == Algorithm::Tribl2 || !whole_row && (options.exact_match || options.k == 1));
        let depth = match options.algorithm {
            Algorithm::IgTree => return self.decision_tree(query, deepest),
            Algorithm::Tribl if !shortcut && (deepest < options.tribl_depth || options.tribl_depth >= all) => {
                return Answer {
                    tie: false,
                    ..self.node_answer(query, deepest.min(options.tribl_depth))
                };
            }
            Algorithm::Tribl => options.tribl_depth.min(all),
            Algorithm::Tribl2 => deepest,
            Algorithm::Ib1 | Algorithm::Ib2 => 0,
            other => unimplemented!("the reference lacks {other:?}"),
        };
        let mut slots = self.slots(query, depth);
        let first = if shortcut {
            slots[0] = (0.0, self.count(self.below(query, all)));
            let mut scores = slots[0].1.clone();
            self.below(query, all)
                .filter(|stored| stored.weight.is_some())
                .for_each(|stored| scores[self.class_of(stored)] = stored.weight);
            self.answer(&scores, 0.0)
        } else {
            self.vote(query, &slots, options.k)
        };
        let is_final =
            shortcut && (options.exact_match || matches!(options.algorithm, Algorithm::Tribl | Algorithm::Tribl2));
        if !first.tie || is_final {
            return first;
        }
        let second = self.vote(query, &slots, options.k + 1);
        if second.tie {
            first
        } else {
            Answer { tie: true, ..second }
        }
    }

    /// The number of leading features on which an instance and a query agree.
    fn shared(&self, instance: &Instance, query: &[String]) -> usize {
        self.features
            .iter()
            .take_while(|feature| instance.values[feature.column] == query[feature.column])
            .count()
    }

    fn below<'a>(&'a self, query: &'a [String], depth: usize) -> impl Iterator<Item = &'a Instance> {
        self.stored
            .iter()
            .filter(move |stored| self.shared(stored, query) >= depth)
    }

    fn class_of(&self, instance: &Instance) -> usize {
        self.classes
            .iter()
            .position(|class| *class == instance.class)
            .expect("a known class")
    }

    fn count<'a>(&self, instances: impl Iterator<Item = &'a Instance>) -> Counts {
        let mut counts = vec![None; self.classes.len()];
        instances.for_each(|instance| *counts[self.class_of(instance)].get_or_insert(0.0) += f64::from(instance.count));
        counts
    }

    fn node_answer(&self, query: &[String], depth: usize) -> Answer {
        let rest = self.features[depth..]
            .iter()
            .fold(0.0, |sum, feature| sum + feature.weight);
        self.answer(&self.count(self.below(query, depth)), rest)
    }

    /// A node is kept if some node at or below it has another label than its parent.
    fn tree_depth(&self, query: &[String], deepest: usize) -> usize {
        let label = |values: &[String], depth| self.node_answer(values, depth).label;
        let kept = |depth: &usize| {
            let parent = label(query, depth - 1);
            let others = self.below(query, *depth).filter(|stored| stored.class != parent);
            others
                .into_iter()
                .any(|stored| (*depth..=self.features.len()).any(|level| label(&stored.values, level) != parent))
        };
        (1..=deepest).take_while(kept).count()
    }

    fn decision_tree(&self, query: &[String], deepest: usize) -> Answer {
        let depth = self.tree_depth(query, deepest);
        let answer = self.node_answer(query, depth);
        Answer {
            tie: answer.tie && depth == 0,
            ..answer
        }
    }

    /// Whether an instance equal to the query is stored.
    pub fn holds(&self, query: &[String]) -> bool {
        self.below(query, self.features.len()).next().is_some()
    }

    /// Whether two unequal distances in or beside the k + 1 nearest slots lie so close that rounding decides on them.
    pub fn is_fragile(&self, query: &[String]) -> bool {
        let deepest = self.deepest_match(query);
        let depth = match self.options.algorithm {
            Algorithm::IgTree => return false,
            Algorithm::Tribl => self.options.tribl_depth.min(deepest),
            Algorithm::Tribl2 => deepest,
            Algorithm::Ib1 | Algorithm::Ib2 => 0,
            other => unimplemented!("the reference lacks {other:?}"),
        };
        let mut distances: Vec<f64> = self
            .by_distance(query, depth)
            .iter()
            .map(|&(distance, _)| distance)
            .collect();
        distances.dedup();
        // TiMBL compares dot products only after dividing them by `BASE`.
        let grain = 2.0
            * EPSILON
            * if self.options.metric == Metric::DotProduct {
                BASE
            } else {
                1.0
            };
        distances
            .windows(2)
            .take(self.options.k + 1)
            .any(|pair| pair[1] - pair[0] <= grain.max(1e-12 * pair[0].abs()))
    }

    /// The most levels that any stored instance shares with the query.
    fn deepest_match(&self, query: &[String]) -> usize {
        let depths = self.stored.iter().map(|stored| self.shared(stored, query));
        depths.max().unwrap_or(0)
    }

    /// The instances below the query's node at `depth`, nearest first.
    fn by_distance<'a>(&'a self, query: &'a [String], depth: usize) -> Vec<(f64, &'a Instance)> {
        let by_product = self.options.metric == Metric::DotProduct;
        let distance = |stored: &Instance| {
            let plain = metrics::distance(&self.features[depth..], query, &stored.values, &self.options);
            stored.weight.map_or(plain, |weight| {
                (if by_product { (BASE + plain) / BASE } else { plain }) / (weight + EPSILON)
            })
        };
        let mut all: Vec<_> = self
            .below(query, depth)
            .map(|stored| (distance(stored), stored))
            .collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all
    }

    fn is_numeric(&self) -> bool {
        self.features.iter().any(|feature| feature.metric.is_numeric())
    }

    /// Whether what ties on paper must tie.
    fn is_on_paper(&self) -> bool {
        self.is_numeric() && !self.options.lenient_numbers
    }

    /// Whether distances are negated dot products.
    fn ranks_products(&self) -> bool {
        self.options.metric == Metric::DotProduct && self.stored.iter().all(|stored| stored.weight.is_none())
    }

    /// The size of a usual distance.
    fn unit(&self) -> f64 {
        let size = |feature: &Feature| match feature.metric {
            Metric::Cosine | Metric::DotProduct => 1.0,
            Metric::Euclidean => feature.weight.sqrt(),
            _ => feature.weight,
        };
        statistics::unit(&self.options, self.features.iter().map(size))
    }

    /// Distances closer than this are one, however small they are.
    fn least_tolerance(&self, query: &[String]) -> f64 {
        let mut linear = 0.0;
        let mut squares = 0.0f64;
        for feature in self.features.iter().filter(|feature| feature.metric.is_numeric()) {
            let ranges = query[feature.column]
                .parse()
                .map_or(0.0, |x: f64| (x / feature.range).abs().min(1e3));
            match feature.metric {
                Metric::Euclidean => squares += feature.weight * (ranges * ranges),
                _ => linear += ranges * feature.weight,
            }
        }
        match self.options.metric {
            _ if self.ranks_products() => f64::MIN_POSITIVE,
            Metric::DotProduct => EPSILON,
            _ if !self.is_on_paper() => EPSILON * self.unit(),
            Metric::Cosine => (2 * (self.features.len() + 5) + 16) as f64 * EPSILON,
            _ => EPSILON * self.unit().max(4.0 * (linear + squares.sqrt())),
        }
    }

    /// The k + 1 nearest distances below the query's node at `depth`.
    fn slots(&self, query: &[String], depth: usize) -> Vec<(f64, Counts)> {
        let all = self.by_distance(query, depth);
        let relative = if self.is_numeric() { 1e-12 } else { 0.0 };
        let mut slots = Vec::new();
        let mut rest = &all[..];
        while let Some(&(anchor, _)) = rest.first().filter(|_| slots.len() <= self.options.k) {
            let tolerance = self.least_tolerance(query).max(relative * anchor.abs());
            let len = rest
                .iter()
                .take_while(|(distance, _)| distance - anchor < tolerance)
                .count();
            slots.push((anchor, self.count(rest[..len].iter().map(|&(_, stored)| stored))));
            rest = &rest[len..];
        }
        slots
    }

    fn shown(&self, distance: f64) -> f64 {
        if self.ranks_products() {
            (BASE + distance) / BASE
        } else {
            distance
        }
    }

    /// The distances of the voting slots, as the decay takes them.
    fn decayed(&self, query: &[String], slots: &[(f64, Counts)]) -> Vec<f64> {
        let usual = |value: f64, size: f64| match size.clamp(1.0 / 16.0, 1e6) {
            usual if usual == size || size == 0.0 => value,
            usual => value / size * usual,
        };
        let largest = slots.iter().map(|slot| slot.0.abs()).fold(0.0, f64::max);
        let decayed = |&(distance, _): &(f64, Counts)| match (self.ranks_products(), self.is_on_paper()) {
            (true, false) => self.shown(distance),
            (true, true) if self.options.decay == Decay::Linear => distance,
            (true, true) => self.shown(usual(distance, largest)),
            (false, true) if distance.abs() < self.least_tolerance(query) => 0.0,
            (false, _) => usual(distance, self.unit()),
        };
        slots.iter().map(decayed).collect()
    }

    fn vote(&self, query: &[String], slots: &[(f64, Counts)], k: usize) -> Answer {
        let distances = self.decayed(query, &slots[..k.min(slots.len())]);
        let mut scores = vec![None; self.classes.len()];
        let near = distances[0];
        let mut rounded = 0.0;
        for (index, (&distance, (_, counts))) in distances.iter().zip(slots).enumerate() {
            let vote = match (self.options.decay, distances.get(k - 1)) {
                (Decay::Inverse, _) => 1.0 / (distance + EPSILON * self.unit().clamp(1.0 / 16.0, 1e6)),
                (Decay::Linear, Some(&far)) if index > 0 && far > near => (far - distance) / (far - near),
                (Decay::None | Decay::Linear, _) => 1.0,
                (Decay::Exponential { alpha, beta }, _) => Some((-alpha * distance.powf(beta)).exp())
                    .filter(|&vote| vote != 0.0)
                    .unwrap_or(EPSILON),
                other => unimplemented!("the reference lacks {other:?}"),
            };
            rounded += if distance == 0.0 { 0.0 } else { vote };
            for (score, count) in scores.iter_mut().zip(counts) {
                count.inspect(|count| *score.get_or_insert(0.0) += count * vote);
            }
        }
        let decay = self.options.decay;
        if self.is_on_paper() && (decay == Decay::Linear || decay == Decay::Inverse && !self.ranks_products()) {
            let top = scores.iter().flatten().copied().fold(0.0, f64::max);
            scores
                .iter_mut()
                .flatten()
                .filter(|score| top - **score <= 1e-10 * rounded)
                .for_each(|score| *score = top);
        }
        self.answer(&scores, self.shown(slots[0].0))
    }

    fn answer(&self, scores: &Counts, distance: f64) -> Answer {
        let present = scores
            .iter()
            .enumerate()
            .filter_map(|(class, score)| Some((class, (*score)?)));
        let mut leader = 0;
        let mut top = f64::NEG_INFINITY;
        let mut tie = false;
        for (class, score) in present.clone() {
            if score > top {
                leader = class;
                top = score;
                tie = false;
            } else if top - score < EPSILON {
                tie = true;
                leader = if self.class_counts[class] > self.class_counts[leader] {
                    class
                } else {
                    leader
                };
            }
        }
        let scores = present
            .map(|(class, score)| (self.classes[class].clone(), score))
            .collect();
        Answer {
            label: self.classes[leader].clone(),
            distance,
            scores,
            tie,
        }
    }
}
