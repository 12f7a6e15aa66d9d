//! The table of the table scan: what each line costs each of 32 queries, rounded down.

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
/// Under a zoom, the loss of precision from which a feature is coarse.
const COARSE: f32 = 4096.0;
/// The edit distance that counts as usual.
const USUAL_EDITS: f64 = 8.0;

/// Roughly the work per query of filling the table, if `queries` share it.
pub(crate) fn steps(model: &InstanceModel, queries: usize) -> usize {
    let steps = |feature: &Feature| feature.lines + feature.profiles.size();
    model.basis.features.iter().map(steps).sum::<usize>() / queries.clamp(1, LANES)
}

#[derive(Default)]
pub(crate) struct Costs {
    pub table: Vec<Line>,
    /// For each query, the units of cost in one unit of distance.
    scales: [f64; LANES],
    /// For each query, about the most by which a bound falls short.
    pub slack: [u16; LANES],
    /// If all features are Euclidean, costs are squares, which add up.
    squared: bool,
    zoom: f64,
    distributions: QueryDistributions,
    string_costs: StringCosts,
}

impl Costs {
    /// The greatest bound that a leaf within `distance` can have.
    pub fn units(&self, lane: usize, distance: f64) -> u16 {
        self.exact_units(lane, distance) as u16
    }

    /// The share of the full cost that a distance has without any zoom.
    pub fn share(&self, lane: usize, distance: f64) -> f64 {
        self.exact_units(lane, distance) / (FULL_COST * self.zoom)
    }

    fn exact_units(&self, lane: usize, distance: f64) -> f64 {
        (if self.squared { distance * distance } else { distance }) * self.scales[lane] * (1.0 + 1e-6)
    }

    /// A `zoom` above 1 tells near leaves apart more finely, and lets far ones saturate.
    pub fn fill(&mut self, model: &InstanceModel, batch: &[EncodedQuery<'_>], zoom: f64) {
        let euclidean = model
            .basis
            .features
            .iter()
            .filter(|feature| feature.metric == Metric::Euclidean)
            .count();
        let squared = euclidean == model.basis.features.len();
        // Among other features, the root of n squares is bounded by the sum of their roots over the root of n.
        let weight = |query: &EncodedQuery<'_>, level: usize| match model.basis.features[level].metric {
            Metric::Euclidean if !squared => (query.weight(level) / euclidean as f64).sqrt(),
            _ => query.weight(level),
        };
        for (scale, query) in self.scales.iter_mut().zip(batch) {
            let usual = |level: usize| {
                if model.basis.features[level].metric == Metric::Edit {
                    USUAL_EDITS
                } else {
                    1.0
                }
            };
            *scale = zoom * FULL_COST
                / (0..model.basis.features.len())
                    .map(|level| weight(query, level) * usual(level))
                    .sum::<f64>()
                    .max(1e-100);
        }
        self.squared = squared;
        self.zoom = zoom;
        self.table.resize(
            model
                .basis
                .features
                .last()
                .map_or(0, |last| last.first_line + last.lines),
            Line::MAX,
        );

        let mut slack = [0.0; LANES];
        for (level, feature) in model.basis.features.iter().enumerate() {
            let mut units = Floats::default();
            let looseness = looseness(feature);
            for (lane, query) in batch.iter().enumerate() {
                units.0[lane] = (weight(query, level) * self.scales[lane] * (1.0 - 1e-6)) as f32;
                // A feature this coarse is matched by the near leaves, and a match is exact.
                slack[lane] += 1.0
                    + Some(units.0[lane] * looseness)
                        .filter(|&loss| zoom == 1.0 || loss < COARSE)
                        .unwrap_or(0.0);
            }
            self.fill_feature(level, batch, &units);
        }
        self.slack = slack.map(|slack| slack.ceil() as u16);
    }

    /// `units` is each query's cost of a difference of 1.
    fn fill_feature(&mut self, level: usize, batch: &[EncodedQuery<'_>], units: &Floats) {
        let model = batch[0].model;
        let feature = &model.basis.features[level];
        let cpu = model.runtime.cpu.0;
        let lines = &mut self.table[feature.first_line..][..feature.lines];
        let mut graded = 0;
        match feature.metric {
            Metric::Edit | Metric::Dice => {
                graded = feature.lines;
                self.string_costs.fill(level, batch, units, lines);
            }
            Metric::Numeric | Metric::Euclidean => {
                graded = feature.numbers.intervals.len();
                dispatch!(cpu, simd => fill_intervals(simd, level, batch, units, self.squared, lines));
            }
            Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon => {
                graded = feature.profiles.len();
                self.distributions.lay_out(level, batch);
                let profiles = &feature.profiles;
                let places = &self.distributions.places[..];
                let classes = &self.distributions.lanes[..];
                dispatch!(cpu, simd => match feature.metric {
                    Metric::Mvdm => fill_profiles::<_, Mvdm>(simd, profiles, places, classes, units, lines),
                    Metric::Jeffrey => fill_profiles::<_, Jeffrey>(simd, profiles, places, classes, units, lines),
                    _ => fill_profiles::<_, JensenShannon>(simd, profiles, places, classes, units, lines),
                });
            }
            _ => {}
        }
        // The other lines are for values that differ by 1 from all but themselves.
        lines[graded..].fill(Line(units.0.map(|units| units as u16)));
        for (lane, query) in batch.iter().enumerate() {
            let stored = query.held_out.is_none_or(|held| held.levels[level].remains);
            if let Some(line) = lines.get_mut(feature.line_of(query.values[level])).filter(|_| stored) {
                line.0[lane] = 0;
            }
        }
    }
}

/// About the most by which a line understates a difference.
fn looseness(feature: &Feature) -> f32 {
    let intervals = &feature.numbers.intervals;
    let longest = feature.profiles.all_rough().next_back().map_or(0, <[_]>::len);
    let mean_width = intervals.iter().map(|[low, high]| high - low).sum::<f32>() / intervals.len().max(1) as f32;
    mean_width + 4.0 * rounding_margin(longest)
}

/// The class distributions of the queries, side by side.
#[derive(Default)]
struct QueryDistributions {
    /// The place of each class in `lanes`. Place 0 is for those that no query has.
    places: Vec<u32>,
    /// All zero, but for the places in use.
    lanes: Vec<ClassLanes>,
    /// The class at each place, and the number of places in use besides 0.
    classes: Vec<u32>,
    used: usize,
}

impl QueryDistributions {
    fn lay_out(&mut self, level: usize, batch: &[EncodedQuery<'_>]) {
        self.classes
            .iter()
            .skip(1)
            .take(self.used)
            .for_each(|&class| self.places[class as usize] = 0);
        self.lanes
            .get_mut(1..=self.used)
            .into_iter()
            .for_each(bytemuck::fill_zeroes);
        let classes = batch[0].model.basis.vocabulary.classes.len();
        let most = batch
            .iter()
            .map(|query| query.rough_shares(level).len())
            .sum::<usize>()
            .min(classes);
        self.places.resize(classes, 0);
        self.classes.resize(self.classes.len().max(most + 1), 0);
        self.lanes.resize(self.classes.len(), ClassLanes::default());
        let mut used = 0;
        for (lane, query) in batch.iter().enumerate() {
            for share in query.rough_shares(level) {
                let place = &mut self.places[share.class as usize];
                used += u32::from(*place == 0);
                *place = std::hint::select_unpredictable(*place == 0, used, *place);
                self.classes[*place as usize] = share.class;
                let lanes = &mut self.lanes[*place as usize];
                lanes.probability.0[lane] = share.probability;
                lanes.log.0[lane] = share.log;
            }
        }
        self.used = used as usize;
    }
}

#[simd]
fn fill_profiles<S: Simd, D: SharedClass>(
    simd: S,
    profiles: &Profiles,
    places: &[u32],
    classes: &[ClassLanes],
    units: &Floats,
    lines: &mut [Line],
) {
    for (line, profile) in lines.iter_mut().zip(profiles.all_rough()) {
        *line = profile_line::<S, D>(simd, profile, places, classes, units);
    }
}

#[simd]
fn fill_intervals<S: Simd>(
    simd: S,
    level: usize,
    batch: &[EncodedQuery<'_>],
    units: &Floats,
    squared: bool,
    lines: &mut [Line],
) {
    let numbers = &batch[0].model.basis.features[level].numbers;
    let mut positions = Floats::default();
    let mut scales = *units;
    let mut missing = Vec::new();
    for (lane, query) in batch.iter().enumerate() {
        match (query.numbers[level] - numbers.min) / numbers.range() {
            position if position.is_nan() => missing.push(lane),
            position => positions.0[lane] = position.clamp(-1e9, 1e9) as f32,
        }
    }
    missing.iter().for_each(|&lane| scales.0[lane] = 0.0);
    for (line, &[low, high]) in lines.iter_mut().zip(numbers.intervals.iter()) {
        *line = interval_line(simd, low, high, &positions, &scales, squared);
        missing.iter().for_each(|&lane| line.0[lane] = units.0[lane] as u16);
    }
}
