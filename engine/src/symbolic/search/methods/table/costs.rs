//! The table of the table scan: what each line costs each of 32 queries, rounded down.
//!
//! Costs are whole *units*, on a scale of each query's own. A cost must never exceed the true one, since a leaf could
//! then be lost. It may fall short, which only makes more candidates.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::string_costs::StringCosts;
use crate::base::simd::lanes::{
    ClassLanes, Floats, Jeffrey, JensenShannon, LANES, Line, Mvdm, SharedClass, interval_line, profile_line,
    rounding_margin,
};
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::statistics::feature::Feature;
use crate::symbolic::statistics::profiles::Profiles;
use crate::symbolic::store::instance_model::InstanceModel;

/// The cost of a leaf that is as far as usual in every feature. Farther ones may saturate, which only loosens a bound.
const FULL_COST: f64 = 60_000.0;
/// The edit distance that counts as usual. Under the other metrics it is 1.
const USUAL_EDITS: f64 = 8.0;
/// Costs are lowered by this share, and limits raised by it. A cost passes through a few operations in single precision,
/// each of which may round it up by 6e-8 of itself, and this covers sixteen of them.
const SINGLE_ROUNDING: f64 = 1e-6;
/// Stands in for the full distance of a query whose weights are all 0, so that its scale is finite.
const LEAST_FULL_DISTANCE: f64 = 1e-100;
/// Under a zoom, a feature whose lines understate by this many units is so coarse that near leaves must match it. A match
/// is exact, so such a feature adds nothing to the slack.
const COARSE: f32 = 4096.0;
/// A query's number is drawn in to this many ranges from the data, so that its square fits single precision. Drawing it
/// in can only lower a cost.
const FARTHEST_POSITION: f64 = 1e9;

/// Roughly the work for each query of filling the table, in a batch of so many.
pub(in crate::symbolic::search) fn steps_per_query(model: &InstanceModel, queries: usize) -> usize {
    let steps = |feature: &Feature| feature.lines + feature.profiles.size();
    model.basis.features.iter().map(steps).sum::<usize>() / queries.clamp(1, LANES)
}

#[derive(Default)]
pub(super) struct Costs {
    pub table: Vec<Line>,
    /// For each query, about the most by which a bound falls short.
    pub slack: [u16; LANES],
    /// For each query, the units in a distance of 1.
    scales: [f64; LANES],
    /// If all features are Euclidean, costs are squares, since those add up.
    squared: bool,
    zoom: f64,
    distributions: QueryDistributions,
    string_costs: StringCosts,
}

impl Costs {
    /// The greatest bound that a leaf within `distance` can have.
    pub fn units(&self, lane: usize, distance: f64) -> u16 {
        self.unrounded_units(lane, distance) as u16
    }

    /// The share of the full cost that a distance has without any zoom.
    pub fn share(&self, lane: usize, distance: f64) -> f64 {
        self.unrounded_units(lane, distance) / (FULL_COST * self.zoom)
    }

    fn unrounded_units(&self, lane: usize, distance: f64) -> f64 {
        let additive = if self.squared { distance * distance } else { distance };
        additive * self.scales[lane] * (1.0 + SINGLE_ROUNDING)
    }

    /// Fills the table for these queries. A `zoom` above 1 tells near leaves apart more finely, and lets far ones saturate.
    pub fn fill(&mut self, queries: &[EncodedQuery<'_>], zoom: f64) {
        let features = &queries[0].model.basis.features;
        let euclidean = features
            .iter()
            .filter(|feature| feature.metric == Metric::Euclidean)
            .count();
        let squared = euclidean == features.len();
        // Among other features the Euclidean ones need a bound that adds up. The root of n squares is at least the sum of
        // their roots over the root of n.
        let weight = |query: &EncodedQuery<'_>, level: usize| match features[level].metric {
            Metric::Euclidean if !squared => (query.weight(level) / euclidean as f64).sqrt(),
            _ => query.weight(level),
        };
        let usual_difference = |level: usize| {
            if features[level].metric == Metric::Edit {
                USUAL_EDITS
            } else {
                1.0
            }
        };
        for (scale, query) in self.scales.iter_mut().zip(queries) {
            let full_distance: f64 = (0..features.len())
                .map(|level| weight(query, level) * usual_difference(level))
                .sum();
            *scale = zoom * FULL_COST / full_distance.max(LEAST_FULL_DISTANCE);
        }
        self.squared = squared;
        self.zoom = zoom;
        self.table.resize(
            features.last().map_or(0, |last| last.first_line + last.lines),
            Line::MAX,
        );

        let mut slack = [0.0; LANES];
        for (level, feature) in features.iter().enumerate() {
            let mut units = Floats::default();
            let looseness = looseness(feature);
            for (lane, query) in queries.iter().enumerate() {
                units.0[lane] = (weight(query, level) * self.scales[lane] * (1.0 - SINGLE_ROUNDING)) as f32;
                let understatement = units.0[lane] * looseness;
                let is_coarse = zoom != 1.0 && understatement >= COARSE;
                // Rounding down loses up to one more unit.
                slack[lane] += 1.0 + if is_coarse { 0.0 } else { understatement };
            }
            self.fill_feature(level, queries, &units);
        }
        self.slack = slack.map(|slack| slack.ceil() as u16);
    }

    /// Fills the lines of one feature. `units` is each query's cost of a difference of 1.
    fn fill_feature(&mut self, level: usize, queries: &[EncodedQuery<'_>], units: &Floats) {
        let model = queries[0].model;
        let feature = &model.basis.features[level];
        let cpu = model.runtime.cpu.0;
        let lines = &mut self.table[feature.first_line..][..feature.lines];
        // The first lines are for values that can be nearer or farther.
        let graded = match feature.metric {
            Metric::Edit | Metric::Dice => {
                self.string_costs.fill(level, queries, units, lines);
                feature.lines
            }
            Metric::Numeric | Metric::Euclidean => {
                dispatch!(cpu, simd => fill_intervals(simd, level, queries, units, self.squared, lines));
                feature.numbers.intervals.len()
            }
            Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon => {
                self.distributions.lay_out(level, queries);
                let profiles = &feature.profiles;
                let distributions = &self.distributions;
                dispatch!(cpu, simd => match feature.metric {
                    Metric::Mvdm => fill_profiles::<_, Mvdm>(simd, profiles, distributions, units, lines),
                    Metric::Jeffrey => fill_profiles::<_, Jeffrey>(simd, profiles, distributions, units, lines),
                    _ => fill_profiles::<_, JensenShannon>(simd, profiles, distributions, units, lines),
                });
                feature.profiles.len()
            }
            Metric::Overlap | Metric::Cosine | Metric::DotProduct | Metric::Ignore => 0,
        };
        // The other lines are for values that differ by 1 from all but themselves.
        lines[graded..].fill(Line(units.0.map(|units| units as u16)));
        // The line of a query's own value costs it nothing.
        for (lane, query) in queries.iter().enumerate() {
            if query.is_stored(level)
                && let Some(line) = lines.get_mut(feature.line_of(query.values[level]))
            {
                line.0[lane] = 0;
            }
        }
    }
}

/// About the most by which a line understates a difference: the width of an interval, or what the margin for rounding
/// takes off a divergence. It only steers the guess, so it need not be a strict bound.
fn looseness(feature: &Feature) -> f32 {
    let intervals = &feature.numbers.intervals;
    let mean_width = intervals.iter().map(|[low, high]| high - low).sum::<f32>() / intervals.len().max(1) as f32;
    let longest_profile = feature.profiles.all_rough().next_back().map_or(0, <[_]>::len);
    mean_width + 4.0 * rounding_margin(longest_profile)
}

/// The class distributions of the queries at one level, side by side. Only classes that some query has take room.
#[derive(Default)]
struct QueryDistributions {
    /// The place of each class in `shares`. Place 0 is for those that no query has.
    places: Vec<u32>,
    /// Each query's share of the class at each place. All zero, but for the places in use.
    shares: Vec<ClassLanes>,
    /// The class at each place.
    classes: Vec<u32>,
    /// The number of places in use, besides 0.
    used: usize,
}

impl QueryDistributions {
    fn lay_out(&mut self, level: usize, queries: &[EncodedQuery<'_>]) {
        self.clear();
        let classes = queries[0].model.basis.vocabulary.classes.len();
        let most_used = queries
            .iter()
            .map(|query| query.rough_shares(level).len())
            .sum::<usize>()
            .min(classes);
        self.places.resize(classes, 0);
        self.classes.resize(self.classes.len().max(most_used + 1), 0);
        self.shares.resize(self.classes.len(), ClassLanes::default());
        let mut used = 0;
        for (lane, query) in queries.iter().enumerate() {
            for share in query.rough_shares(level) {
                // A class gets the next place if it has none. That cannot be predicted, so there is no branch.
                let place = &mut self.places[share.class as usize];
                used += u32::from(*place == 0);
                *place = std::hint::select_unpredictable(*place == 0, used, *place);
                self.classes[*place as usize] = share.class;
                let shares = &mut self.shares[*place as usize];
                shares.probability.0[lane] = share.probability;
                shares.log.0[lane] = share.log;
            }
        }
        self.used = used as usize;
    }

    /// Touches only the places in use, so that the cost does not follow the number of all classes.
    fn clear(&mut self) {
        for &class in self.classes.iter().skip(1).take(self.used) {
            self.places[class as usize] = 0;
        }
        if let Some(shares) = self.shares.get_mut(1..=self.used) {
            bytemuck::fill_zeroes(shares);
        }
    }
}

/// A line for each distinct class distribution.
#[simd]
fn fill_profiles<S: Simd, D: SharedClass>(
    simd: S,
    profiles: &Profiles,
    queries: &QueryDistributions,
    units: &Floats,
    lines: &mut [Line],
) {
    let places = &queries.places[..];
    let shares = &queries.shares[..];
    for (line, profile) in lines.iter_mut().zip(profiles.all_rough()) {
        *line = profile_line::<S, D>(simd, profile, places, shares, units);
    }
}

/// A line for each interval of a numeric feature, which costs a query its gap to the nearer end.
#[simd]
fn fill_intervals<S: Simd>(
    simd: S,
    level: usize,
    queries: &[EncodedQuery<'_>],
    units: &Floats,
    squared: bool,
    lines: &mut [Line],
) {
    let numbers = &queries[0].model.basis.features[level].numbers;
    let mut positions = Floats::default();
    let mut scales = *units;
    let mut missing = Vec::new();
    for (lane, query) in queries.iter().enumerate() {
        let position = (query.numbers[level] - numbers.min) / numbers.range();
        if position.is_nan() {
            missing.push(lane);
            scales.0[lane] = 0.0;
        } else {
            positions.0[lane] = position.clamp(-FARTHEST_POSITION, FARTHEST_POSITION) as f32;
        }
    }
    for (line, &[low, high]) in lines.iter_mut().zip(numbers.intervals.iter()) {
        *line = interval_line(simd, low, high, &positions, &scales, squared);
        // A missing number is at 1 from every number.
        for &lane in &missing {
            line.0[lane] = units.0[lane] as u16;
        }
    }
}
