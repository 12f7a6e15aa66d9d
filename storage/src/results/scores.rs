//! The table of all scores of a tuning run.

use std::io::Write;

use nimbl_engine::symbolic::{Options, Round};

use crate::{Error, Output};

/// Writes a CSV row for each setting in each round. No cell holds text of the user's.
pub fn write_scores(rounds: &[Round], output: &mut Output) -> Result<(), Error> {
    output.write_with(|output| {
        writeln!(
            output,
            "round,training rows,test rows,weighting,metric,min frequency,k,decay,score"
        )?;
        for (round, number) in rounds.iter().zip(1..) {
            for (
                Options {
                    weighting,
                    metric,
                    min_frequency,
                    k,
                    decay,
                    ..
                },
                score,
            ) in &round.scores
            {
                let training = round.training_rows;
                let test = round.test_rows;
                writeln!(
                    output,
                    "{number},{training},{test},{weighting},{metric},{min_frequency},{k},{decay},{score}"
                )?;
            }
        }
        Ok(())
    })
}
