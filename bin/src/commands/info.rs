//! `nimbl info`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use nimbl::files::{Input, Kind, kind_of};
use nimbl::timbl::is_instance_base;
use nimbl::vectors::{CnnsClassifier, Effort, Index, IndexModel, Search};
use nimbl::{Classifier, Error, FeatureInfo, GivenOptions, Model, options, timbl};

use crate::arguments::outputs_apart_from;

use crate::terminal::{count, shortened};

/// How many of a feature's values are shown.
const SHOWN_VALUES: usize = 4;

/// Verify a saved model or index, and show its options, its size and its features
#[derive(Args)]
pub struct Arguments {
    /// The model or index, or an instance base of TiMBL
    file: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let path = &arguments.file;
    let mut output = outputs_apart_from([&arguments.file])?.create("-")?;
    let bytes = Input::open(path)?.size();
    match kind_of(path) {
        Some(Kind::Index) => {
            let index = Index::open(path)?;
            output.write_with(|output| {
                describe_index(&index.model(), bytes, output).and_then(|()| describe_recall(&index.model(), output))
            })?;
        }
        Some(Kind::Cnns) => {
            let classifier = CnnsClassifier::open(path)?;
            let k = classifier.model().k();
            let classes = classifier.model().classes().len();
            output.write_with(|output| writeln!(output, "algorithm   cnns\nk           {k}\nclasses     {classes}"))?;
            output.write_with(|output| describe_index(classifier.model().index(), bytes, output))?;
        }
        _ => {
            let model = match is_instance_base(path) {
                true => timbl::load(path, None, &GivenOptions::default())?.into(),
                false => Classifier::open(path)?.model(),
            };
            output.write_with(|output| describe(&model, bytes, output))?;
        }
    }
    Ok(output.commit()?)
}

fn describe(model: &Model, bytes: Option<u64>, output: &mut impl Write) -> io::Result<()> {
    options::describe(model.options(), model.schema(), output)?;
    writeln!(output, "instances   {}", model.instances())?;
    writeln!(
        output,
        "classes     {} (entropy {:.4} bits)",
        model.classes().len(),
        model.entropy()
    )?;
    let sizes = model.segment_sizes();
    match model.tree_size() {
        Some(nodes) => writeln!(output, "stored      {}", count(nodes, "node", "nodes"))?,
        None => writeln!(
            output,
            "stored      {} in {}",
            count(sizes.iter().sum(), "vector", "vectors"),
            count(sizes.len(), "segment", "segments")
        )?,
    }
    describe_size(bytes, output)?;
    describe_features(model, output)
}

fn describe_features(model: &Model, output: &mut impl Write) -> io::Result<()> {
    let names: Vec<_> = model
        .schema()
        .feature_names
        .iter()
        .map(|name| shortened(name, 40))
        .collect();
    let width = names
        .iter()
        .map(|name| name.chars().count().max(4) + 2)
        .max()
        .unwrap_or(0);
    let title = if names.is_empty() { "" } else { "name" };
    writeln!(
        output,
        "\n column  {title:width$}type      metric            values      weight  level  holds"
    )?;
    for (index, feature) in model.features().iter().enumerate() {
        let (kind, level) = match feature.level {
            None => ("ignored", "-".to_string()),
            Some(level) => (
                if feature.metric.is_numeric() {
                    "numeric"
                } else {
                    "symbolic"
                },
                (level + 1).to_string(),
            ),
        };
        let line = format!(
            "{:>7}  {:width$}{kind:<9} {:<14} {:>9} {:>11.6} {level:>6}  {}",
            model.schema().column_number(index),
            names.get(index).map_or("", String::as_str),
            feature.metric,
            feature.statistics.values,
            feature.weight,
            holds(model, index, feature)
        );
        writeln!(output, "{}", line.trim_end())?;
    }
    Ok(())
}

/// The range of a numeric feature, or the first values of another.
fn holds(model: &Model, index: usize, feature: &FeatureInfo) -> String {
    if let Some((min, max)) = feature.range {
        let shown = |number: f64| model.schema().column(index).shown(number.to_string().as_bytes());
        return format!("{} to {}", shown(min), shown(max));
    }
    let first = model
        .values(index)
        .take(SHOWN_VALUES)
        .map(|value| shortened(&model.schema().column(index).shown(value).to_str(), 12));
    let mut shown: Vec<_> = first.collect();
    if feature.statistics.values > SHOWN_VALUES {
        shown.push("…".into());
    }
    shown.join(" ")
}

fn describe_index(index: &IndexModel, bytes: Option<u64>, output: &mut impl Write) -> io::Result<()> {
    let options = index.options();
    let standardised = if options.standardise { ", standardised" } else { "" };
    let tf_idf = if options.tf_idf { ", tf-idf" } else { "" };
    writeln!(
        output,
        "vectors     {} of {} dimensions{standardised}{tf_idf}",
        index.len(),
        index.dimensions()
    )?;
    if let [first, later @ ..] = &index.segment_sizes()[..]
        && !later.is_empty()
    {
        writeln!(
            output,
            "segments    {}; the first, of {first} vectors, is described here",
            later.len() + 1
        )?;
    }
    if let Some(kind) = index.id_kind().filter(|_| index.has_own_ids()) {
        writeln!(output, "ids         {kind}")?;
    }
    if let Some(queries) = index.example_queries() {
        writeln!(
            output,
            "calibrated  on {}",
            count(queries, "example query", "example queries")
        )?;
    }
    writeln!(output, "distance    {}", options.distance)?;
    writeln!(
        output,
        "embedding   {}, {} dimensions",
        index.embedding(),
        index.embedded_dimensions()
    )?;
    writeln!(output, "clusters    {}", options.clusters.unwrap_or(1))?;
    let largest = (0..index.buckets())
        .map(|bucket| index.bucket(bucket).len())
        .max()
        .unwrap_or(0);
    writeln!(output, "buckets     {}, the largest of {largest}", index.buckets())?;
    writeln!(output, "seed        {}", options.seed)?;
    describe_size(bytes, output)
}

fn describe_size(bytes: Option<u64>, output: &mut impl Write) -> io::Result<()> {
    match bytes {
        Some(bytes) => writeln!(output, "file        {}", indicatif::HumanBytes(bytes)),
        None => Ok(()),
    }
}

/// What a large call does for some usual requests, if its queries turn out to be like the stored vectors.
fn describe_recall(index: &IndexModel, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "\n     k  recall  probes  re-ranked")?;
    for k in [1, 10, 100] {
        for recall in [0.9, 0.95, 0.99] {
            let effort = Effort::Recall(recall);
            let (probes, reranked) = index.settings_for(Search { k, effort }).map_err(io::Error::other)?;
            let reranked = match reranked {
                Some(rows) => rows.to_string(),
                None if probes.is_some() => "all".into(),
                None => "-".into(),
            };
            let probes = probes.map_or("exact".into(), |probes| probes.to_string());
            writeln!(output, "{k:>6}  {recall:>6.2}  {probes:>6}  {reranked:>9}")?;
        }
    }
    Ok(())
}
