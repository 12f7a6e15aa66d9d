//! A next-word model: `cargo run --release --example next_word -- TEXT_FILE "a few words"`.

use nimbl::{Algorithm, Classifier, Dataset, Details, Distribution, Options};

const CONTEXT: usize = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, prompt] = &arguments[..] else {
        return Err("give a text file and a few words".into());
    };
    let text = std::fs::read_to_string(path)?;
    let words: Vec<&str> = text.split_whitespace().collect();
    let instances = words
        .windows(CONTEXT + 1)
        .map(|window| (&window[..CONTEXT], window[CONTEXT]));
    let model = Classifier::train(
        Dataset::collect(instances)?,
        &Options {
            algorithm: Algorithm::Tribl2,
            ..Options::default()
        },
    )?;

    let mut sentence: Vec<String> = ["_"; CONTEXT]
        .into_iter()
        .chain(prompt.split_whitespace())
        .map(String::from)
        .collect();
    let details = Details {
        distribution: Distribution::Top(3),
        neighbours: Some(100),
    };
    let prediction = model.explain(&sentence[sentence.len() - CONTEXT..], details)?;
    for word in &prediction.distribution {
        let mut contexts = prediction.neighbours.iter().flat_map(|slot| &slot.vectors);
        let support = contexts.find(|context| context.counts.iter().any(|next| next.class == word.class));
        let support: Vec<_> = support
            .iter()
            .flat_map(|context| context.values.iter().flatten())
            .map(|value| value.to_str())
            .collect();
        println!(
            "{:3.0}% {}, as after \"{}\"",
            100.0 * word.score / prediction.total_score,
            word.label,
            support.join(" ")
        );
    }

    while sentence.len() < 40 && !sentence[sentence.len() - 1].ends_with(['.', '!', '?']) {
        sentence.push(model.classify(&sentence[sentence.len() - CONTEXT..])?.label.to_string());
    }
    println!("{}", sentence[CONTEXT..].join(" "));
    Ok(())
}
