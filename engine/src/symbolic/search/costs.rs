//! The table of the table scan: what each line costs each of 32 queries, rounded down.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::simd::lanes::{
    ClassLanes, Floats, Jeffrey, JensenShannon, LANES, Line, Mvdm, SharedClass, interval_line, profile_line,
    rounding_margin,
};
use crate::symbolic::distance::{Memo, Ruler};
use crate::symbolic::feature::Feature;
use crate::symbolic::model::Model;
use crate::symbolic::options::Metric;
use crate::symbolic::probe::Probe;
use crate::symbolic::profiles::{NO_PROFILE, Profiles};

/// The cost of a leaf that is as far as usual in every feature. Farther ones may saturate, which only loosens a bound.
const FULL_COST: f64 = 60_000.0;
/// The edit distance that counts as usual.
const USUAL_EDITS: f64 = 8.0;

/// Roughly the work per query of filling the table, if `queries` share it.
pub(super) fn steps(model: &Model, queries: usize) -> usize {
    let steps = |feature: &Feature| feature.lines + feature.profiles.size();
    model.features.iter().map(steps).sum::<usize>() / queries.clamp(1, LANES)
}

#[derive(Default)]
pub(super) struct Costs {
    pub table: Vec<Line>,
    /// For each query, the units of cost in one unit of distance.
    scales: [f64; LANES],
    /// For each query, about the most by which a bound falls short.
    pub slack: [u16; LANES],
    /// If all features are Euclidean, costs are squares, which add up.
    squared: bool,
    /// The place of each class in `classes`. Place 0 is for those that no query has.
    places: Vec<u32>,
    classes: Vec<ClassLanes>,
}

impl Costs {
    /// The greatest bound that a leaf within `distance` can have.
    pub fn units(&self, lane: usize, distance: f64) -> u16 {
        ((if self.squared { distance * distance } else { distance }) * self.scales[lane] * (1.0 + 1e-6)) as u16
    }

    pub fn fill(&mut self, model: &Model, probes: &[Probe<'_>], memo: &mut Memo) {
        let euclidean = model.features.iter().filter(|feature| feature.metric == Metric::Euclidean).count();
        let squared = euclidean == model.features.len();
        // Among other features, the root of n squares is bounded by the sum of their roots over the root of n.
        let weight = |probe: &Probe<'_>, level: usize| match model.features[level].metric {
            Metric::Euclidean if !squared => (probe.weight(level) / euclidean as f64).sqrt(),
            _ => probe.weight(level),
        };
        for (scale, probe) in self.scales.iter_mut().zip(probes) {
            let usual = |level: usize| if model.features[level].metric == Metric::Edit { USUAL_EDITS } else { 1.0 };
            *scale = FULL_COST
                / (0..model.features.len()).map(|level| weight(probe, level) * usual(level)).sum::<f64>().max(1e-100);
        }
        self.squared = squared;
        self.table.resize(model.features.last().map_or(0, |last| last.first_line + last.lines), Line::MAX);
        self.places.resize(model.vocabulary.classes.len(), 0);
        let mut slack = [0.0; LANES];
        for (level, feature) in model.features.iter().enumerate() {
            let (mut units, looseness) = (Floats::default(), looseness(feature));
            for (lane, probe) in probes.iter().enumerate() {
                units.0[lane] = (weight(probe, level) * self.scales[lane] * (1.0 - 1e-6)) as f32;
                slack[lane] += 1.0 + units.0[lane] * looseness;
            }
            self.fill_feature(level, probes, &units, memo);
        }
        self.slack = slack.map(|slack| slack.ceil() as u16);
    }

    /// `units` is each query's cost of a difference of 1.
    fn fill_feature(&mut self, level: usize, probes: &[Probe<'_>], units: &Floats, memo: &mut Memo) {
        let model = probes[0].model;
        let (feature, cpu) = (&model.features[level], model.runtime.cpu.0);
        let lines = &mut self.table[feature.first_line..][..feature.lines];
        let mut graded = 0;
        match feature.metric {
            Metric::Edit | Metric::Dice => return fill_one_by_one(level, probes, units, memo, lines),
            Metric::Numeric | Metric::Euclidean => {
                graded = feature.numbers.intervals.len();
                dispatch!(cpu, simd => fill_intervals(simd, level, probes, units, self.squared, lines));
            }
            Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon => {
                graded = feature.profiles.len();
                spread_classes(level, probes, &mut self.places, &mut self.classes);
                let (profiles, places, classes) = (&feature.profiles, &self.places[..], &self.classes[..]);
                dispatch!(cpu, simd => match feature.metric {
                    Metric::Mvdm => fill_profiles::<_, Mvdm>(simd, profiles, places, classes, units, lines),
                    Metric::Jeffrey => fill_profiles::<_, Jeffrey>(simd, profiles, places, classes, units, lines),
                    _ => fill_profiles::<_, JensenShannon>(simd, profiles, places, classes, units, lines),
                });
                probes
                    .iter()
                    .flat_map(|probe| probe.shares(level))
                    .for_each(|share| self.places[share.class as usize] = 0);
            }
            _ => {}
        }
        // The other lines are for values that differ by 1 from all but themselves.
        lines[graded..].fill(Line(units.0.map(|units| units as u16)));
        for (lane, probe) in probes.iter().enumerate() {
            if let Some(line) = lines.get_mut(feature.line_of(probe.values[level])) {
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

/// Lays the queries' class distributions side by side.
fn spread_classes(level: usize, probes: &[Probe<'_>], places: &mut [u32], classes: &mut Vec<ClassLanes>) {
    classes.clear();
    classes.push(ClassLanes::default());
    for (lane, probe) in probes.iter().enumerate() {
        let profiles = &probe.model.features[level].profiles;
        let profile = profiles.of_value(probe.values[level]);
        if profile == NO_PROFILE {
            continue;
        }
        for share in profiles.rough(profile) {
            let place = &mut places[share.class as usize];
            if *place == 0 {
                *place = classes.len() as u32;
                classes.push(ClassLanes::default());
            }
            let class = &mut classes[*place as usize];
            (class.probability.0[lane], class.log.0[lane]) = (share.probability, share.log);
        }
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
    probes: &[Probe<'_>],
    units: &Floats,
    squared: bool,
    lines: &mut [Line],
) {
    let numbers = &probes[0].model.features[level].numbers;
    let (mut positions, mut scales, mut missing) = (Floats::default(), *units, Vec::new());
    for (lane, probe) in probes.iter().enumerate() {
        match (probe.numbers[level] - numbers.min) / numbers.range() {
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

/// For metrics under which every value has a line of its own.
fn fill_one_by_one(level: usize, probes: &[Probe<'_>], units: &Floats, memo: &mut Memo, lines: &mut [Line]) {
    for (lane, &probe) in probes.iter().enumerate() {
        let twin =
            (0..lane).find(|&other| probes[other].text(level) == probe.text(level) && units.0[other] == units.0[lane]);
        let mut ruler = Ruler { probe, memo };
        for (line, value) in lines.iter_mut().zip(0..) {
            line.0[lane] =
                twin.map_or_else(|| (ruler.delta(level, value) * f64::from(units.0[lane])) as u16, |twin| line.0[twin]);
        }
    }
}
