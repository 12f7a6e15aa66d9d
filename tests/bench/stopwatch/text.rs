//! Made-up text, for next-word models of any size.

use std::error::Error;
use std::io::{BufWriter, Write};

use rand::RngExt;

/// Prints rows of four tokens and the next, from a vocabulary of 50,000 with Zipf's frequencies.
/// A token is usually one of those that the last one, or the last two, favour.
pub fn write_text(rows: usize, seed: u64) -> Result<(), Box<dyn Error>> {
    let random = &mut nimbl_tests::generate::seeded(seed);
    let mut output = BufWriter::new(std::io::stdout().lock());
    let zipf = |share: f64, size: f64| ((size + 1.0).powf(share) - 1.0) as u64;
    let scatter = |key: u64| {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(31)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9)
            >> 11) as f64
            / (1u64 << 53) as f64
    };
    let mut window = [0; 5];
    for _ in 0..rows {
        window.rotate_left(1);
        let share = match random.random_range(0..10) {
            0..4 => scatter(window[2] << 40 | window[3] << 16 | zipf(random.random(), 4.0) | 1 << 63),
            4..8 => scatter(window[3] << 16 | zipf(random.random(), 200.0)),
            _ => random.random(),
        };
        window[4] = zipf(share, 50_000.0);
        let [a, b, c, d, next] = window;
        writeln!(output, "w{a} w{b} w{c} w{d} w{next}")?;
    }
    Ok(output.flush()?)
}
