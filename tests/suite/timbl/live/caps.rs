//! The excuses for a difference from TiMBL, and how often each may be used.

/// The numbers are those of the differences in `docs/timbl.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    B1,
    B2,
    B3,
    B4,
    B5,
    B6,
    B11,
    /// TiMBL prunes an IGTree by the exemplar weights.
    ExemplarPruning,
    /// TiMBL aborts the run.
    B8,
    /// TiMBL crashes under TRIBL2, but only if it is to list neighbours.
    Crash,
    /// The macro F-score of a summary.
    B12,
    /// The count of ties in a summary, under B1 to B6.
    Ties,
}

/// The combinations of a usual run. `NIMBL_CASES` multiplies them.
pub const ROUND: u64 = 60;

impl Excuse {
    /// The most lines, runs or summaries that it may excuse in this many combinations.
    ///
    /// The caps lie somewhat above the measured counts, so an excuse that starts to cover much more fails the test.
    /// One leave-one-out case has hundreds of lines, so the first round has a cap of its own.
    pub fn cap(self, combinations: usize) -> usize {
        let (first_round, each_further_round) = match self {
            Excuse::B1 => (45, 40),
            Excuse::B2 => (100, 15),
            Excuse::B3 => (50, 25),
            Excuse::B4 => (5, 1),
            Excuse::B5 => (480, 110),
            Excuse::B6 => (170, 250),
            Excuse::B11 => (640, 450),
            Excuse::ExemplarPruning => (2, 1),
            Excuse::B8 | Excuse::Crash => (1, 1),
            Excuse::B12 => (14, 14),
            Excuse::Ties => (1, 1),
        };
        first_round + each_further_round * (combinations / ROUND as usize - 1)
    }
}
