//! The reference's answers, written out in TiMBL's notation. Only the printing of a number is nimbl's.

use std::fmt::Write;

use nimbl::{Algorithm, Normalisation};
use nimbl_storage::timbl::{Fields, General};
use nimbl_tests::generate::Instance;
use nimbl_tests::reference::{Explanation, Reference, Slot, Votes};

use super::case::Case;
use super::oracle::Expected;

/// How two lines of a summary start.
pub const MACRO_F_SCORE: &str = "F-Score beta=1, macroav: ";
pub const TIES: &str = "There w";

pub struct Speller<'a> {
    pub case: &'a Case,
    pub algorithm: Algorithm,
    pub fields: Fields,
    pub reference: &'a Reference,
}

impl Speller<'_> {
    /// The output line of a test instance, and its neighbours.
    pub fn item(&self, instance: &Instance, explanation: &Explanation) -> String {
        let features = self
            .case
            .features(instance.values.iter().map(|value| Some(value.as_str())));
        let echo = format!("{features}{}{}", instance.class, self.case.separator());
        let mut text = format!("{echo}{}\n", self.answer(instance, explanation));
        if self.fields.slots || self.fields.neighbours.is_some() {
            // For an exact match, TiMBL lists the test line itself.
            let listed = explanation.matched_exactly.then_some(echo.as_str());
            for (slot, rank) in explanation.slots.iter().zip(1..) {
                text += &self.slot(slot, rank, instance, listed);
            }
        }
        text
    }

    fn answer(&self, instance: &Instance, explanation: &Explanation) -> String {
        let Explanation {
            answer,
            depth,
            from_inner_node,
            ..
        } = explanation;
        let fields = self.fields;
        let uncounted = self.algorithm == Algorithm::Tribl && *from_inner_node && *depth > 1 && !fields.node_counts;
        let scores = if uncounted {
            Vec::new()
        } else {
            self.normalised(&answer.scores)
        };

        let mut text = answer.label.clone();
        if fields.confidence {
            let score = scores
                .iter()
                .find(|(class, _)| *class == answer.label)
                .map_or(0.0, |(_, score)| *score);
            let padded = fields.distance || fields.neighbours.is_some();
            let number = if padded {
                General::padded(score, 6)
            } else {
                General::short(score, 6)
            };
            write!(text, " [{number}]").unwrap();
        }
        if fields.distribution {
            write!(
                text,
                " {}",
                if uncounted {
                    "{}".into()
                } else {
                    braced(&self.within_beam(scores))
                }
            )
            .unwrap();
        }
        if fields.distance {
            write!(text, "        {}", General::padded(answer.distance, 14)).unwrap();
        }
        if fields.depth {
            let partial = *from_inner_node || matches!(self.algorithm, Algorithm::IgTree | Algorithm::Tribl2);
            let matched = if partial { *depth } else { instance.values.len() };
            write!(text, " {matched}:{}", if *from_inner_node { 'N' } else { 'L' }).unwrap();
        }
        text
    }

    fn normalised(&self, scores: &Votes) -> Votes {
        let score_of = |class: &String| {
            scores
                .iter()
                .find(|(own, _)| own == class)
                .map_or(0.0, |(_, score)| *score)
        };
        let raised: Votes = match self.fields.normalisation {
            None => return scores.clone(),
            Some(Normalisation::Logarithmic) => scores
                .iter()
                .map(|(class, score)| (class.clone(), score.ln_1p()))
                .collect(),
            Some(Normalisation::Smoothed(added)) => self
                .reference
                .classes()
                .iter()
                .map(|class| (class.clone(), added + score_of(class)))
                .collect(),
            Some(_) => scores.clone(),
        };
        let total: f64 = raised.iter().map(|(_, score)| score).sum();
        raised
            .into_iter()
            .map(|(class, score)| (class, score / total))
            .collect()
    }

    /// The classes with fewer distinct scores above their own than the beam is wide.
    fn within_beam(&self, mut scores: Votes) -> Votes {
        if let Some(width) = self.fields.beam {
            let mut distinct: Vec<f64> = scores.iter().map(|(_, score)| *score).collect();
            distinct.sort_by(|a, b| b.total_cmp(a));
            distinct.dedup_by(|lower, higher| *higher - *lower <= f64::EPSILON);
            if let Some(&least) = distinct.get(width - 1) {
                scores.retain(|(_, score)| *score >= least);
            }
        }
        scores
    }

    fn slot(&self, slot: &Slot, rank: usize, query: &Instance, listed: Option<&str>) -> String {
        let distance = General::padded(slot.distance, 14).to_string();
        let Some(most) = self.fields.neighbours else {
            let distance = if self.fields.distance { &distance } else { "" };
            return format!("# k={rank}\t{}{distance}\n", braced(&slot.counts));
        };
        let count: f64 = slot.counts.iter().map(|(_, count)| count).sum();
        let cut = if slot.vectors.len() >= most {
            format!(" (only {most} shown)")
        } else {
            String::new()
        };
        let mut text = format!("# k={rank}, {count} Neighbor(s) at distance: \t{distance}{cut}\n");

        let mut vectors: Vec<_> = slot.vectors.iter().collect();
        vectors.sort_by_cached_key(|(values, _)| self.place_in_walk(values, query));
        for (values, counts) in vectors.into_iter().take(most) {
            let features = self.case.features(values.iter().map(Option::as_deref));
            let counts = if self.fields.distribution {
                braced(counts)
            } else {
                " -*-".into()
            };
            writeln!(text, "#\t{}{counts}", listed.unwrap_or(&features)).unwrap();
        }
        text
    }

    /// At each level TiMBL visits the query's own value first, and then the others in the order in which their strings
    /// first occur in any feature that is not ignored.
    fn place_in_walk(&self, values: &[Option<String>], query: &Instance) -> Vec<Option<usize>> {
        let cells = self
            .case
            .train
            .iter()
            .flat_map(|stored| stored.values.iter().zip(values));
        let strings = cells.filter(|(_, used)| used.is_some()).map(|(string, _)| string);
        let place = |column: usize| {
            let other = values[column]
                .as_ref()
                .filter(|value| **value != query.values[column])?;
            strings.clone().position(|string| string == other)
        };
        self.reference.order().into_iter().map(place).collect()
    }
}

fn braced(scores: &Votes) -> String {
    let shown = scores.iter().filter(|(_, score)| *score >= f64::EPSILON);
    let entries: Vec<_> = shown
        .map(|(class, score)| format!("{class} {}", General::padded(*score, 6)))
        .collect();
    format!("{{ {} }}", entries.join(", "))
}

/// The F-score of each training class that occurs in the test or is predicted.
pub fn f_scores(case: &Case, expected: &[Expected]) -> Vec<f64> {
    let classes: std::collections::BTreeSet<_> = case.train.iter().map(|stored| &stored.class).collect();
    let f_score = |class: &String| {
        let mut mentions = 0;
        let mut correct = 0;
        for (instance, expected) in case.test.iter().zip(expected) {
            let occurs = instance.class == *class;
            let predicted = expected.explanation.answer.label == *class;
            mentions += u32::from(occurs) + u32::from(predicted);
            correct += u32::from(occurs && predicted);
        }
        (mentions > 0).then(|| f64::from(2 * correct) / f64::from(mentions))
    };
    classes.into_iter().filter_map(f_score).collect()
}

pub fn macro_f_score_line(f_scores: &[f64]) -> String {
    format!(
        "{MACRO_F_SCORE}{:.6}",
        f_scores.iter().sum::<f64>() / f_scores.len() as f64
    )
}

/// The summary's line on ties, if there were any.
pub fn ties_line(case: &Case, expected: &[Expected]) -> Option<String> {
    let answers = expected.iter().map(|expected| &expected.explanation.answer);
    let tied: Vec<_> = answers.zip(&case.test).filter(|(answer, _)| answer.tie).collect();
    let resolved = tied
        .iter()
        .filter(|(answer, instance)| answer.label == instance.class)
        .count();
    let share = 100.0 * (resolved as f64 / tied.len() as f64);
    match tied.len() {
        0 => None,
        1 => Some(format!(
            "There was 1 tie of which {resolved} ({share:.2}%) was correctly resolved"
        )),
        ties => Some(format!(
            "There were {ties} ties of which {resolved} ({share:.2}%) were correctly resolved"
        )),
    }
}
