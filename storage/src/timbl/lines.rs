//! TiMBL's output file: each test line with its prediction and the fields asked for.

use std::io::{self, Write};

use nimbl_engine::symbolic::{
    Algorithm, ClassScore, Details, Distribution, Model, Neighbour, Normalisation, Options, Prediction, Slot,
};
use rustc_hash::FxHashMap;

use super::notation::push_integer;
use super::{Batch, DataFormat, General};

/// Text is handed to the output in pieces of about this size.
const CHUNK: usize = 1 << 17;
/// The most bytes kept of the answers of an IGTree's nodes.
const KEPT_ANSWERS: usize = 64 << 20;

/// What follows the predicted class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fields {
    /// `+v cf`: the score of the predicted class.
    pub confidence: bool,
    /// `+v db`: the scores of all classes.
    pub distribution: bool,
    /// `+v di`: the nearest distance.
    pub distance: bool,
    /// `+v md`: how many features matched.
    pub depth: bool,
    /// `+v k`: a line for each of the nearest distances.
    pub slots: bool,
    /// `+v n`: those lines, with this many vectors at most below each.
    pub neighbours: Option<usize>,
    /// `-G`.
    pub normalisation: Option<Normalisation>,
    /// `--Beam`.
    pub beam: Option<usize>,
    /// `+D`: without it, TRIBL shows no counts for an inner node below the first level.
    pub node_counts: bool,
}

impl Fields {
    /// Whether neighbours are shown.
    pub fn shows_neighbours(&self) -> bool {
        self.slots || self.neighbours.is_some()
    }

    /// What the predictions of a model with these options must come with. The writer fetches an IGTree's scores itself.
    pub fn details(&self, options: &Options) -> Details {
        let scores = self.shows_scores() && options.algorithm != Algorithm::IgTree;
        Details {
            distribution: if scores { Distribution::All } else { Distribution::None },
            neighbours: self.neighbours.or(self.slots.then_some(0)),
        }
    }

    fn shows_scores(&self) -> bool {
        self.distribution || self.confidence
    }
}

/// Writes the predictions of one model.
pub struct LineWriter<'a> {
    model: &'a Model,
    fields: Fields,
    /// The features that are not ignored.
    levels: usize,
    text: Vec<u8>,
    /// Distances recur, and formatting one costs more than the rest of a line.
    formatted_distances: Vec<(u64, Vec<u8>)>,
    /// So do the answers of an IGTree's nodes, which can list thousands of classes. Each is a range of `answer_text`.
    answers: FxHashMap<u32, std::ops::Range<usize>>,
    answer_text: Vec<u8>,
}

impl<'a> LineWriter<'a> {
    /// Starts writing.
    pub fn new(model: &'a Model, fields: Fields) -> Self {
        let levels = model
            .features()
            .iter()
            .filter(|feature| feature.level.is_some())
            .count();
        LineWriter {
            model,
            fields,
            levels,
            text: Vec::new(),
            formatted_distances: vec![(0, Vec::new()); 1 << 10],
            answers: FxHashMap::default(),
            answer_text: Vec::new(),
        }
    }

    /// Writes a batch with its predictions, which were made with [`Fields::details`].
    pub fn write(
        &mut self,
        batch: &Batch,
        predictions: impl IntoIterator<Item = Prediction>,
        output: &mut impl Write,
    ) -> io::Result<()> {
        for (row, prediction) in predictions.into_iter().enumerate() {
            self.push_item(batch, row, prediction);
            if self.text.len() >= CHUNK {
                self.flush(output)?;
            }
        }
        self.flush(output)
    }

    fn flush(&mut self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&self.text)?;
        self.text.clear();
        output.flush()
    }

    fn push_item(&mut self, batch: &Batch, row: usize, mut prediction: Prediction) {
        self.push_echo(batch, row);
        if let Some(node) = prediction.node.filter(|_| self.fields.shows_scores()) {
            return self.push_node_answer(node, prediction, batch.format);
        }
        self.push_answer(&mut prediction, batch.format);
        let echoed = self.matched_whole(batch, row, &prediction);
        for (slot, rank) in prediction.neighbours.iter().zip(1..) {
            self.push_slot(slot, rank, batch, echoed.then_some(row));
        }
    }

    fn push_node_answer(&mut self, node: u32, answer: Prediction, format: DataFormat) {
        if let Some(known) = self.answers.get(&node) {
            return self.text.extend_from_slice(&self.answer_text[known.clone()]);
        }
        let start = self.text.len();
        let kept = self.answer_text.len();
        self.push_answer(
            &mut self.model.node_prediction(&answer, Distribution::All).unwrap_or(answer),
            format,
        );
        if kept < KEPT_ANSWERS {
            self.answer_text.extend_from_slice(&self.text[start..]);
            self.answers.insert(node, kept..self.answer_text.len());
        }
    }

    /// The predicted class and the rest of its line.
    fn push_answer(&mut self, prediction: &mut Prediction, format: DataFormat) {
        let fields = self.fields;
        let algorithm = self.model.options().algorithm;
        if algorithm == Algorithm::Tribl && prediction.from_inner_node && prediction.depth > 1 && !fields.node_counts {
            prediction.distribution = Vec::new();
            prediction.score = 0.0;
        }
        prediction.rescale(fields.normalisation, fields.beam, self.model);
        self.text.extend_from_slice(prediction.label.as_bytes());
        if fields.confidence {
            let notation = if fields.distance || fields.neighbours.is_some() {
                General::padded
            } else {
                General::short
            };
            self.text.extend_from_slice(b" [");
            notation(prediction.score, 6).push(&mut self.text);
            self.text.push(b']');
        }
        if fields.distribution {
            self.text.push(b' ');
            if prediction.distribution.is_empty() {
                self.text.extend_from_slice(b"{}");
            } else {
                self.push_scores(&prediction.distribution, format);
            }
        }
        if fields.distance {
            self.text.extend_from_slice(b"        ");
            self.push_distance(prediction.distance);
        }
        if fields.depth {
            let partial = matches!(algorithm, Algorithm::IgTree | Algorithm::Tribl2) || prediction.from_inner_node;
            self.text.push(b' ');
            push_integer(
                &mut self.text,
                if partial { prediction.depth } else { self.model.width() },
            );
            self.text
                .extend_from_slice(if prediction.from_inner_node { b":N" } else { b":L" });
        }
        self.text.push(b'\n');
    }

    fn push_echo(&mut self, batch: &Batch, row: usize) {
        if let line @ [_, ..] = batch.echoes.cell(row, 0) {
            self.text.extend_from_slice(line);
            return self.text.extend(batch.format.separator());
        }
        for (feature, value) in batch.examples.features.row(row).enumerate() {
            batch.format.push_value(&mut self.text, feature, value, false);
        }
        batch
            .format
            .push_field(&mut self.text, batch.examples.classes.cell(row, 0), false);
    }

    /// Whether an identical vector decided without a search. TiMBL then lists the test line as the neighbour.
    fn matched_whole(&self, batch: &Batch, row: usize, prediction: &Prediction) -> bool {
        let ([slot], options) = (&prediction.neighbours[..], self.model.options()) else {
            return false;
        };
        let equal = |vector: &Neighbour| {
            let mut pairs = vector.values.iter().zip(batch.examples.features.row(row));
            pairs.all(|(stored, value)| stored.as_ref().is_none_or(|stored| stored.as_bytes() == value))
        };
        options.algorithm == Algorithm::Tribl2 && prediction.depth == self.levels
            || options.takes_shortcut() && options.exact_match && slot.vectors.first().is_some_and(equal)
    }

    fn push_slot(&mut self, slot: &Slot, rank: usize, batch: &Batch, echoed: Option<usize>) {
        self.text.extend_from_slice(b"# k=");
        push_integer(&mut self.text, rank);
        let Some(most) = self.fields.neighbours else {
            self.text.push(b'\t');
            self.push_scores(&slot.counts, batch.format);
            if self.fields.distance {
                self.push_distance(slot.distance);
            }
            return self.text.push(b'\n');
        };
        self.text.extend_from_slice(b", ");
        push_integer(
            &mut self.text,
            slot.counts.iter().map(|class| class.score as u64).sum::<u64>(),
        );
        self.text.extend_from_slice(b" Neighbor(s) at distance: \t");
        self.push_distance(slot.distance);
        if slot.vectors.len() >= most {
            self.text.extend(format!(" (only {most} shown)").bytes());
        }
        self.text.push(b'\n');
        for vector in &slot.vectors {
            self.text.extend_from_slice(b"#\t");
            match echoed {
                Some(row) => self.push_echo(batch, row),
                None => self.push_vector(vector, batch),
            }
            if self.fields.distribution {
                self.push_scores(&vector.counts, batch.format);
            } else {
                self.text.extend_from_slice(b" -*-");
            }
            self.text.push(b'\n');
        }
    }

    fn push_vector(&mut self, vector: &Neighbour, batch: &Batch) {
        for (feature, value) in vector.values.iter().enumerate() {
            match (value, batch.format) {
                (Some(value), format) => format.push_value(&mut self.text, feature, value.as_bytes(), true),
                (None, DataFormat::Sparse | DataFormat::Binary) => {}
                (None, DataFormat::Compact) => self.text.extend(batch.examples.classes.cell(0, 0).iter().map(|_| b'*')),
                (None, DataFormat::Columns | DataFormat::Tabbed) => self.text.extend_from_slice(b"-*- "),
                (None, DataFormat::C45 | DataFormat::Arff) => self.text.extend_from_slice(b"-*-,"),
            }
        }
    }

    fn push_scores(&mut self, scores: &[ClassScore], format: DataFormat) {
        self.text.extend_from_slice(b"{ ");
        for (index, class) in scores.iter().filter(|class| class.score >= f64::EPSILON).enumerate() {
            self.text.extend_from_slice(if index == 0 { b"" } else { b", " });
            format.push_name(&mut self.text, class.label.as_bytes());
            self.text.push(b' ');
            General::padded(class.score, 6).push(&mut self.text);
        }
        self.text.extend_from_slice(b" }");
    }

    fn push_distance(&mut self, distance: f64) {
        let bits = distance.to_bits();
        let len = self.formatted_distances.len();
        let (known, text) = &mut self.formatted_distances[(bits ^ bits >> 21 ^ bits >> 44) as usize % len];
        if *known != bits || text.is_empty() {
            *known = bits;
            text.clear();
            General::padded(distance, 14).push(text);
        }
        self.text.extend_from_slice(text);
    }
}
