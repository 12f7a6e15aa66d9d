//! What calibrating an index has found: the efforts that are worth making, and the recall of each.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Setting {
    pub probes: u32,
    /// 0 if every row probed is measured.
    pub shortlist: u32,
    pub recall: f32,
}

/// For each k, the settings that no cheaper one beats, by rising recall.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Calibration(Vec<(usize, Vec<Setting>)>);
crate::base::persist::persist_values!(Calibration);

impl Calibration {
    /// Adds the settings for some higher values of k.
    pub fn extend(&mut self, settings: Vec<(usize, Vec<Setting>)>) {
        self.0.extend(settings);
    }

    /// The settings for this k, or for the next higher that was calibrated.
    pub fn settings(&self, k: usize) -> &[Setting] {
        self.0
            .iter()
            .find(|(calibrated, _)| *calibrated >= k)
            .map_or(&[], |(_, settings)| settings)
    }
}
