//! Telling the token ids of a next-word file from whole numbers that measure something.

use rustc_hash::FxHashMap;

use super::Dataset;
use crate::data::column_type::whole_part;
use crate::data::dictionary::Interner;
use crate::parse_number;

/// With this many classes, they may be the tokens of a language.
const FEWEST_CLASSES: usize = 1000;
/// A feature whose correlation with the classes is above this measures something, such as the area behind a rent.
const CORRELATED: f64 = 0.3;

/// Classes that may be token ids, each with the row in which it first appears.
pub(super) struct Tokens(FxHashMap<u64, u32>);

/// Each value that is a whole number, with its id.
fn whole_numbers(values: &Interner) -> impl Iterator<Item = (f64, u32)> {
    values
        .live_ids()
        .filter_map(|id| Some((parse_number(whole_part(values.get(id))?)?, id)))
}

impl Tokens {
    /// The classes, if they are whole numbers and there are enough of them.
    pub fn among(classes: &Interner) -> Option<Tokens> {
        if classes.len() < FEWEST_CLASSES {
            return None;
        }
        let first_rows = whole_numbers(classes).map(|(class, id)| (class.to_bits(), classes.first_row(id)));
        Some(Tokens(first_rows.collect())).filter(|tokens| tokens.0.len() == classes.len())
    }

    /// Whether a feature draws on these tokens. It looks only at what a data set remembers of all rows, so the answer
    /// does not depend on how many are in memory.
    pub fn are_in(&self, dataset: &Dataset, feature: usize) -> bool {
        let values = &dataset.features[feature];
        // A small count such as an age would also be found among thousands of ids.
        if values.len() * 3 < self.0.len() {
            return false;
        }
        let frequencies = dataset.frequencies(feature);
        let mut shared_cells = 0;
        let mut shared_values = 0;
        // In running text, a token first appears as a feature just after it first appears as the class.
        let mut followers = 0;
        for (value, id) in whole_numbers(values) {
            if let Some(&class_row) = self.0.get(&value.to_bits()) {
                let delay = values.first_row(id).saturating_sub(class_row) as usize;
                shared_cells += frequencies[id as usize] as usize;
                shared_values += 1;
                followers += usize::from((1..=dataset.width()).contains(&delay));
            }
        }
        shared_cells * 2 > dataset.total_rows()
            && (followers * 2 > shared_values || self.correlation(values) < CORRELATED)
    }

    /// The size of the correlation between a feature and the classes, over the rows in which both have a new value.
    fn correlation(&self, values: &Interner) -> f64 {
        let class_in: FxHashMap<u32, f64> = self
            .0
            .iter()
            .map(|(&class, &row)| (row, f64::from_bits(class)))
            .collect();
        let pairs =
            whole_numbers(values).filter_map(|(value, id)| Some([value, *class_in.get(&values.first_row(id))?]));
        let pairs: Vec<[f64; 2]> = pairs.collect();
        let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
        let moment = |one: usize, other: usize| -> f64 {
            pairs
                .iter()
                .map(|pair| (pair[one] - means[one]) * (pair[other] - means[other]))
                .sum()
        };
        (moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt().max(f64::MIN_POSITIVE)).abs()
    }
}
