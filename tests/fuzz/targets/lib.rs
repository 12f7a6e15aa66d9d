//! What the fuzz targets share.

pub mod saved;

use std::io::{self, Cursor, Read};

use nimbl_engine::Workload;
use nimbl_engine::symbolic::{Model, Scratch};
use nimbl_storage::table::{Emit, ReadOptions, Reader, Writer};
use nimbl_storage::{Input, Output};

/// Hands out at most so many bytes at a time, as a pipe may.
struct Pipe(Cursor<Vec<u8>>, u64);

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

/// The bytes as a file to read.
pub fn input(bytes: &[u8]) -> Input {
    Input::new("fuzz", Cursor::new(bytes.to_vec()))
}

/// Trains on the bytes before the first form feed, and classifies those after it, or else the same.
/// Any error is fine; a panic or a hang is not.
pub fn train_and_classify(bytes: &[u8], options: &ReadOptions, piece: u64) -> Option<()> {
    let input = |bytes: &[u8]| Input::new("fuzz", Pipe(Cursor::new(bytes.to_vec()), piece));
    let mut files = bytes.splitn(2, |&byte| byte == b'\x0c');
    let train = files.next()?;
    let test = files.next().unwrap_or(train);
    let training = Reader::training(input(train), options).ok()?;
    let recognised = training.options();
    training.origin.notes(&recognised);
    let model = Model::train(training.dataset, &recognised)
        .map_err(|error| training.origin.locate(error))
        .ok()?;
    let mut writer = Writer::new(Output::new("nowhere", io::sink()), Emit::Rows);
    for records in Reader::queries_for(input(test), options, &model).flatten() {
        let predictions = model.answer(&records.features.clone().into(), &mut Scratch::default());
        writer
            .write(
                &records,
                &predictions.expect("the reader gives rows that fit the model"),
            )
            .ok()?;
    }
    Some(())
}
